/*
 * The NIC, as the rest of the manager sees it; net/platform.h has the calls for single frames.
 * After link_start, all but link_wait need the manager's lock.
 */
#pragma once

#include "net/platform.h"

enum {
    LINK_BURST = 32,
    /* Frames that wait for room in the NIC's ring. Beyond this many, link_transmit drops. */
    LINK_BACKLOG = 128,
};

/*
 * Starts the NIC, with its interrupt armed and buffers enough for the caller to hold `buffers`.
 * Returns the driver's name. If it fails, it says why and exits.
 */
const char *link_start(uint32_t buffers, struct mac *mac);

/* Returns how many frames it stored. More may be waiting, even if that is 0. */
uint32_t link_receive(struct frame *frames[LINK_BURST]);

/* After a link_receive: whether it left frames behind. */
bool link_has_more(void);

/* While the interrupt is armed, each frame that arrives ends the current or next link_wait. */
void link_arm(bool armed);

/* Also ends at the deadline, or on a wake. */
void link_wait(uint64_t deadline);

/* Hands the NIC as much of the backlog as it takes. */
void link_flush(void);

uint32_t link_backlog(void);
