/* The date, from the PC's real-time clock, which is taken to run on UTC. */
#pragma once

#include <stdint.h>

/* 0 if the machine has no such clock, or it holds no date. */
uint64_t date_read_unix_seconds(void);
