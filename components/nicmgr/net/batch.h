/* Batches of packets in a tenant's memory, which the tenant can change at any time. */
#pragma once

#include "state/tenants.h"

enum {
    RECORD_HEADER = sizeof(uint32_t),
    RECORD_ALIGN = 4,
};

static inline uint64_t record_bytes(uint64_t packet_bytes)
{
    return (RECORD_HEADER + packet_bytes + RECORD_ALIGN - 1) & -(uint64_t)RECORD_ALIGN;
}

/* Moves packets from the tenant's inbox into `room` bytes. Returns how many bytes they took. */
uint32_t batch_fill(struct tenant *tenant, uint8_t *records, uint32_t room, uint64_t now);

/* What is left to send. */
struct batch {
    const uint8_t *next;
    uint32_t bytes;
};

/* Sends a turn's packets, or fewer that make up those bytes. Returns how many were accepted. */
uint32_t batch_send(struct tenant *tenant, struct batch *batch, uint32_t enough_bytes,
                    uint64_t now);

/* Counts some packets from the batch as dropped. */
void batch_drop(struct tenant *tenant, struct batch *batch);
