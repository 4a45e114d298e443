/* directed [CASE]: runs that case, or all. */
#include "directed.h"

#include <string.h>

static const char *chosen;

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
    test_flat_pages();
    test_flat_roots();
    test_settling();
    test_tlb();
    test_store_order();
    test_cores();
    test_sync();
    return 0;
}
