#include "batch.h"

#include <string.h>

#include "outbound.h"

uint32_t batch_fill(struct tenant *tenant, uint8_t *records, uint32_t room)
{
    uint32_t used = 0;

    for (int i = 0; i < PACKETS_PER_TURN && tenant->inbox.first; i++) {
        uint32_t bytes = tenant->inbox.first->payload_bytes;

        if (tenant->stale_packets) {
            tenant->stale_packets--;
            tenant->counters->dropped_inbound++;
            link_free(tenant_take(tenant));
            continue;
        }
        if (record_bytes(bytes) > room - used)
            break;

        struct frame *frame = tenant_take(tenant);
        memcpy(records + used, &bytes, RECORD_HEADER);
        memcpy(records + used + RECORD_HEADER, frame_payload(frame), bytes);
        link_free(frame);
        used += record_bytes(bytes);
    }
    return used;
}

/* Steps over a record and returns its packet; NULL, and the end of the batch, if it is cut off. */
static const void *take_record(struct batch *batch, uint32_t *packet_bytes)
{
    /* Volatile, so that the length that is checked is the length that is used. */
    typedef const volatile uint32_t __attribute__((aligned(1), may_alias)) record_header;
    const uint8_t *record = batch->next;
    uint32_t left = batch->bytes;

    batch->bytes = 0;
    if (left < RECORD_HEADER)
        return NULL;
    *packet_bytes = *(record_header *)record;
    if (*packet_bytes > left - RECORD_HEADER)
        return NULL;

    uint64_t step = record_bytes(*packet_bytes);
    if (step < left)
        *batch = (struct batch){record + step, left - step};
    return record + RECORD_HEADER;
}

uint32_t batch_send(struct tenant *tenant, struct batch *batch, uint64_t now)
{
    uint32_t accepted = 0;

    for (int i = 0; i < PACKETS_PER_TURN && batch->bytes; i++) {
        uint32_t bytes = 0;
        const void *packet = take_record(batch, &bytes);

        if (packet && outbound_packet(tenant, packet, bytes, now))
            accepted++;
        else
            tenant->counters->dropped_outbound++;
    }
    return accepted;
}

void batch_drop(struct tenant *tenant, struct batch *batch)
{
    for (int i = 0; i < PACKETS_PER_TURN && batch->bytes; i++) {
        uint32_t bytes = 0;

        take_record(batch, &bytes);
        tenant->counters->dropped_outbound++;
    }
}
