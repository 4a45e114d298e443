/* How many ids a system uses. The composer counts them, and every table by id is sized at boot. */
#pragma once

#include <stdint.h>

enum id_kind {
    ID_OF_COMPONENT,
    ID_OF_THREAD,
    ID_OF_REGION,
    ID_OF_STACK, /* of a thread, in a component other than the constructor and the scheduler */
    ID_OF_PAIR,  /* a client and a server that it may call by rendezvous */
    ID_OF_SUPERVISOR,
    ID_KINDS,
};

enum {
    /* Each count is a multiple of this, so tables that follow each other start cache lines. */
    ID_COUNT_UNIT = 64,
};

/* A number for each kind of id. */
struct id_counts {
    uint32_t components;
    uint32_t threads;
    uint32_t regions;
    uint32_t stacks;
    uint32_t pairs;
    uint32_t supervisors;
};

static inline uint32_t id_count(const struct id_counts *counts, enum id_kind kind)
{
    return ((const uint32_t[ID_KINDS]){counts->components, counts->threads, counts->regions,
                                       counts->stacks, counts->pairs, counts->supervisors})[kind];
}
