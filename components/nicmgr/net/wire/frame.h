/* A buffer that holds one Ethernet frame, and queues of them. */
#pragma once

#include "wire.h"

struct frame {
    struct frame *next;
    struct ethernet *ethernet; /* with room for a payload of ETHERNET_MTU */
    uint32_t payload_bytes;    /* after the Ethernet header */
    bool may_be_answered;      /* in an inbox: whether its peer is to be remembered */
    bool is_call;              /* if a tenant sent it there: it is no answer */
    struct tenant *sender;     /* while it waits for ARP; in an inbox, if a tenant sent it */
};

static inline void *frame_payload(const struct frame *frame)
{
    return frame->ethernet + 1;
}

/* First in, first out. All zeros is empty. */
struct frame_queue {
    struct frame *first;
    struct frame *last;
    uint32_t length;
};

static inline void frame_queue_push(struct frame_queue *queue, struct frame *frame)
{
    frame->next = NULL;
    if (queue->first)
        queue->last->next = frame;
    else
        queue->first = frame;
    queue->last = frame;
    queue->length++;
}

/* The queue must not be empty. */
static inline struct frame *frame_queue_pop(struct frame_queue *queue)
{
    struct frame *frame = queue->first;

    queue->first = frame->next;
    queue->length--;
    return frame;
}
