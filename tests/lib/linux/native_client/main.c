/* A native component that calls a pager. */
#include <interfaces/flat_pager.h>

int main(void)
{
    return flat_pager_discard(0, 0) != 0;
}
