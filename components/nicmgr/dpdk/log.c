/* DPDK's errors go to the console; its other messages go nowhere. */
#include "backend.h"

#include <rte_debug.h>
#include <rte_log.h>
#include <stdarg.h>

int rte_log_register_type_and_pick_level(const char *name __rte_unused,
                                         uint32_t level_def __rte_unused)
{
    return RTE_LOGTYPE_PMD;
}

int rte_log(uint32_t level, uint32_t logtype __rte_unused, const char *format, ...)
{
    va_list arguments;

    if (level > RTE_LOG_ERR)
        return 0;
    va_start(arguments, format);
    int written = vfprintf(stderr, format, arguments);
    va_end(arguments);
    return written;
}

void __rte_panic(const char *funcname, const char *format, ...)
{
    va_list arguments;

    (void)fprintf(stderr, "DPDK gave up in %s: ", funcname);
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    abort();
}

/* DPDK asks for this when it is misused, such as by polling a port that has not started. */
void rte_dump_stack(void)
{
    abort();
}
