/* Priority ceilings. A server may put its caller under one, which lasts no longer than the server.
 */
#pragma once

#include "../state/state.h"

enum {
    CEILING_GIVERS = 4,
};

extern struct ceilings {
    _Atomic uint64_t giver; /* identity */
    uint64_t priorities;    /* a bit for each */
} (*ceilings_given)[CEILING_GIVERS];

void ceilings_add_thread(const struct thread *thread);

/* Inside the section, for a thread of the calling core: drops those of stopped components. */
void ceilings_update(struct thread *thread);
