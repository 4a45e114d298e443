/* What DPDK's own build system would have found out. */
#pragma once

#define RTE_ARCH_64 1
#define RTE_ARCH_X86 1
#define RTE_ARCH_X86_64 1
#define RTE_CACHE_LINE_SIZE 64
#define RTE_TOOLCHAIN_GCC 1

/* Devices are given bus addresses, which differ from ours. */
#define RTE_IOVA_AS_PA 1

#define RTE_MAX_ETHPORTS 1
#define RTE_MAX_LCORE 1
#define RTE_MAX_NUMA_NODES 1
