/* What the manager's net/ folder needs from outside, for the simulator. */
#pragma once

#include "components/nicmgr/net/wire/platform.h"

extern uint64_t timers_deadline;
extern long live_frames;

/* Takes over bytes from malloc. */
struct frame *make_frame(uint8_t *bytes, size_t length);

void print_hex(const void *bytes, size_t length);
