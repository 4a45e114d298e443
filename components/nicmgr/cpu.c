/* Refuses a CPU that lacks what the manager is compiled for, before any such instruction runs. */
#include <cpuid.h>

#include "fail.h"

static __attribute__((target("arch=x86-64"))) void require_sse4_2(void)
{
    unsigned int eax = 0, ebx = 0, ecx = 0, edx = 0;

    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_SSE4_2))
        FAIL("this CPU lacks SSE4.2, which DPDK needs");
}

/* Ahead of DPDK's constructors, whose priorities start at the least that C may name. */
static __attribute__((used, section(".init_array.00100"))) void (*first)(void) = require_sse4_2;
