/* Takes and gives back memory in every way, and counts the pages. */
#include "suites.h"

int main(void)
{
    test_heap();
    test_regions();
    test_components();
    test_threads();
}
