/* The neighbours that ARP is asking about, by address and by age. Each operation is O(1). */
#pragma once

#include "../wire/address.h"
#include "../wire/platform.h"

/* It lies in a packet buffer of the tenant that asked, so dead peers hold up no other tenant. */
struct question {
    struct frame *buffer;
    struct frame_queue frames; /* of any tenants, which wait for the answer */
    struct address address;
    uint32_t requests;
    uint64_t retry_at;
    struct question *same_hash;
    struct question *older;
    struct question *newer;

    /* Once it is closed for good. */
    bool is_answered;
    struct mac answer;
};

/* It becomes the newest. */
void question_open(struct question *question);
void question_close(struct question *question);

/* Both give NULL if there is none. */
struct question *question_find(struct address address);
struct question *question_oldest(void);
