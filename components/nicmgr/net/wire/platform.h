/*
 * All that this folder needs from outside; tests provide it on the host. Nothing here is thread
 * safe: the manager calls into this folder with its lock held.
 */
#pragma once

#include "frame.h"

enum {
    /* Packets that one call copies or sends, so that others get the lock in between. */
    PACKETS_PER_TURN = 64,
};

/* NULL if there is no buffer. Its bytes are whatever the last user left. */
struct frame *link_allocate(void);

void link_free(struct frame *frame);

/* Takes the frame to send it. False if it had to be dropped for lack of room. */
bool link_transmit(struct frame *frame);

/* How many frames wait for room in the NIC's ring. */
uint32_t link_backlog(void);

void wake_thread(uint32_t thread);

/* Asks for the timers to be run by then. */
void timers_request(uint64_t deadline);

uint32_t random_number(void);

/* A line for the console, whose subject is the NIC. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);

/* An address's part of such a format, and of its arguments. */
#define DOTTED "%u.%u.%u.%u"
#define DOTS(address) (address) & 255, (address) >> 8 & 255, (address) >> 16 & 255, (address) >> 24

/*
 * Puts a table after all other data. Some distances of a few MiB, as bytes in an instruction, spell
 * what the scan refuses, so few instructions should reach that far.
 */
#define LARGE __attribute__((section(".lbss")))

/* Times are nanoseconds. */
uint64_t clock_now(void);

#define MILLISECOND 1000000ULL
#define SECOND (1000 * MILLISECOND)
#define NEVER UINT64_MAX
