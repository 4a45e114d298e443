/*
 * The NIC, as the rest of the manager sees it; net/wire/platform.h has the calls for single frames.
 * After link_start, link_receive, link_flush and link_backlog need the manager's lock.
 */
#pragma once

#include "net/wire/platform.h"

enum {
    LINK_BURST = 32,
    /* Frames that wait for room in the NIC's ring. Beyond this many, link_transmit drops. */
    LINK_BACKLOG = 128,
};

/* No less than link_start takes of the manager's `memory`, as far as the NIC is known. */
size_t link_memory(uint32_t buffers);

/*
 * Starts the NIC, with its interrupt armed and buffers enough for the caller to hold `buffers`.
 * Returns the driver's name. If it fails, it says why and exits.
 */
const char *link_start(uint32_t buffers, struct mac *mac);

struct link_state {
    bool is_up;
    uint64_t watch_at; /* when to look again */
};

/*
 * Looks at the link, and lets the driver tend it. For the thread that called link_start. It may
 * take long, and may clear an interrupt that was due to the receive thread.
 */
struct link_state link_watch(uint64_t now);

/* Has the NIC take multicast frames too. For the same thread. */
void link_hear_groups(void);

struct link_burst {
    uint32_t frames;
    uint32_t wanted; /* for which `take` returned true */
};

/* Gives `take` up to LINK_BURST frames. More may be waiting, even if there were none. */
struct link_burst link_receive(bool (*take)(struct frame *));

/*
 * Whether link_receive would find a frame; but a ring that is quite full may look empty. This and
 * the next two are for the receive thread.
 */
bool link_has_more(void);

/* While the interrupt is armed, each frame that arrives ends the current or next link_wait.
   Returns whether that changed anything. */
bool link_arm(bool armed);

/* Wakes that thread, unless it is 0, and waits. It may end early. */
void link_wait(uint32_t first_to_wake);

/* Hands the NIC as much of the backlog as it takes, and asks the timers to retry the rest. */
void link_flush(void);
