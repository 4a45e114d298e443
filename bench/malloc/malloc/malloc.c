#include "bench/component.h"
#include "bench/malloc/loop.h"

int main(void)
{
    measure_one_block();
    return 0;
}
