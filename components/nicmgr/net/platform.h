/*
 * All that this folder needs from outside; tests provide it on the host. Nothing here is thread
 * safe: the manager calls into this folder with its lock held.
 */
#pragma once

#include "frame.h"

/* NULL if there is no buffer. Its bytes are whatever the last user left. */
struct frame *link_allocate(void);

void link_free(struct frame *frame);

/* Takes the frame to send it. False if it had to be dropped for lack of room. */
bool link_transmit(struct frame *frame);

void wake_thread(uint32_t thread);

/* Asks for the timers to be run by then. */
void timers_request(uint64_t deadline);

/* Times are nanoseconds. */
#define MILLISECOND 1000000ULL
#define SECOND (1000 * MILLISECOND)
#define NEVER UINT64_MAX
