/* The scheduler's own threads: one for each core, with consecutive ids. */
#include <interfaces/sched.h>

#include "../core/core.h"
#include "admin.h"

enum {
    DEFAULT_QUANTUM_MICROSECONDS = 10000,
};

_Static_assert(SCHED_HIGHEST_PRIORITY + 1 < POLICY_PRIORITIES, "the boot thread outranks all");

/* What follows `prefix` in `text`, or NULL if it starts otherwise. */
static const char *after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++) {
        if (*text != *prefix)
            return NULL;
    }
    return text;
}

/* The param quantum_us, which the composer has checked. */
static uint64_t quantum_microseconds(void)
{
    const char *params = janus_self.params;

    for (uint32_t i = 0; i < janus_self.params_bytes; i++) {
        const char *digit = i == 0 || !params[i - 1] ? after(&params[i], "quantum_us=") : NULL;
        uint64_t value = 0;

        for (; digit && *digit; digit++)
            value = value * 10 + (uint64_t)(*digit - '0');
        if (digit)
            return value;
    }
    return DEFAULT_QUANTUM_MICROSECONDS;
}

void janus_libc_start(void)
{
    struct member constructor = {.priority = SCHED_HIGHEST_PRIORITY + 1};

    for (uint32_t number = 0; number < janus_self.core_count; number++)
        core_init(number, janus_active_thread() + number, quantum_microseconds() * 1000);
    admin_add_thread(BOOT_THREAD_ID, &constructor, &cores[0]);
    core_run();
}

/* The kernel starts it when its core is first given a thread. */
void janus_libc_start_thread(void)
{
    core_run();
}
