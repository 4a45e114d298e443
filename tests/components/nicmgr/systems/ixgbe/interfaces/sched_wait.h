/* In place of the generated stubs. */
#pragma once

#include <janus.h>

long sched_wait_interrupt(uint32_t line, uint64_t deadline, uint32_t first_to_wake);
