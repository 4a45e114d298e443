/* Senders that wait for room in the NIC's ring, which goes to each in turn. It needs the lock. */
#pragma once

#include <sys/queue.h>

#include "net/arp/arp.h"
#include "net/batch.h"

extern TAILQ_HEAD(senders, sender) waiting_senders;

/* Whether a packet sent now would overtake others. */
static inline bool senders_must_wait(void)
{
    return link_backlog() | arp_ended.length | (uintptr_t)TAILQ_FIRST(&waiting_senders);
}

/*
 * Sends the batch, or drops what is left if the NIC seems to be stuck. Returns how many packets
 * were accepted, or -EINTR. It lets go of the lock meanwhile.
 */
__attribute__((cold, noinline)) long senders_wait(struct tenant *tenant, struct batch batch);
