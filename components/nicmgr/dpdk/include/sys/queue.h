/* musl has no <sys/queue.h>. DPDK carries a portable one, for Windows. */
#pragma once

#include <windows/include/sys/queue.h>
