#include "directed.h"

int main(void)
{
    /* A test that means to halt sets its own. */
    CHECK(setjmp(on_halt) == 0);
    test_memory();
    test_page_tables();
    test_capabilities();
    test_components();
    test_threads();
    test_core_and_devices();
    return 0;
}
