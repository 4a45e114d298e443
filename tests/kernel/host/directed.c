/* directed [CASE]: runs that case, or all. */
#include "directed.h"

#include <string.h>

#include "kernel/syscall.h"

static const char *chosen;

bool is_refused_under_lock(long error, uint64_t number, const uint64_t arguments[6])
{
    const struct system_call_entry *call = &system_calls[number - SYS_FIRST];
    struct request request = {.core = &core};

    memcpy(request.arguments, arguments, sizeof request.arguments);
    return call->admits_to_lock == CAPABILITY_EMPTY || call->handle(&request) == error;
}

bool is_chosen(const char *test)
{
    return !chosen || strcmp(test, chosen) == 0;
}

int main(int count, char **words)
{
    chosen = count > 1 ? words[1] : NULL;
    /* A test that means to halt sets its own. */
    CHECK(setjmp(on_halt) == 0);
    test_memory();
    test_page_tables();
    test_mappings();
    test_capabilities();
    test_components();
    test_threads();
    test_core_and_devices();
    test_upcalls();
    test_interruptions();
    test_flat();
    test_settling();
    test_tlb();
    test_store_order();
    test_cores();
    test_sync();
    return 0;
}
