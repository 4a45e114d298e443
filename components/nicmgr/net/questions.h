/* The neighbours that ARP is asking about, by address and by age. Each operation is O(1). */
#pragma once

#include "platform.h"

/*
 * One tenant's packets that wait for an ARP reply. It is in use while there are any. Resolutions
 * belong to tenants, so one tenant's dead peers never hold up another. The first for an address is
 * the question, and those of other tenants follow it and end with it.
 */
struct resolution {
    struct tenant *tenant;
    struct frame_queue frames;
    struct resolution *follower;
    uint32_t address;

    /* For a question. */
    uint32_t requests;
    uint64_t retry_at;
    struct resolution *same_hash;
    struct resolution *older;
    struct resolution *newer;
};

/* It becomes the newest. */
void question_open(struct resolution *question);
void question_close(struct resolution *question);

/* Both give NULL if there is none. */
struct resolution *question_find(uint32_t address);
struct resolution *question_oldest(void);
