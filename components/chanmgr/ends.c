#include "ends.h"

#include <interfaces/sched.h>
#include <interfaces/system.h>
#include <janus/tables.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_ENDS_PER_CLIENT = 256,
};

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;

struct janus_lock ends_lock;

static struct end *JANUS_BY_REGION(ends);
/* Receivers' ends, by a hash of both components and the port. There is a bucket for each end. */
static struct end **JANUS_BY_REGION(buckets);
static unsigned long ends_per_client = DEFAULT_ENDS_PER_CLIENT;

/* By component id. An instance's last janus_client_gone comes before the next one starts. */
static struct client {
    struct end *ends;
    struct end *offers; /* to it */
    uint32_t count;
    uint64_t last_gone;
} * JANUS_BY_COMPONENT(clients);

void janus_init(void)
{
    const char *text = getenv("ends_per_client");
    char *rest = NULL;

    if (!text)
        return;
    ends_per_client = strtoul(text, &rest, 10);
    if (*rest || ends_per_client < 1 || ends_per_client >= MAX_REGIONS) {
        (void)fprintf(stderr, "ends_per_client must be from 1 to %d, not \"%s\"\n", MAX_REGIONS - 1,
                      text);
        exit(1);
    }
}

static struct client *client_of(uint64_t identity)
{
    return &clients[janus_component_id(identity)];
}

static void join(struct end **first, struct end *end, enum list list)
{
    end->in[list].next = *first;
    end->in[list].place = first;
    if (*first)
        (*first)->in[list].place = &end->in[list].next;
    *first = end;
}

static void leave(const struct end *end, enum list list)
{
    struct end *next = *end->in[list].place = end->in[list].next;

    if (next)
        next->in[list].place = end->in[list].place;
}

long ends_admit(uint32_t region, size_t bytes)
{
    if (!janus_region_bytes(region, 0, bytes))
        return -EBADF;
    if (ends[region].state != END_UNUSED)
        return -EBUSY;
    return client_of(janus_caller())->count < ends_per_client ? 0 : -EMFILE;
}

struct end *ends_add(uint32_t region, enum end_state state)
{
    struct client *client = client_of(janus_caller());

    ends[region] = (struct end){.state = state, .owner = janus_caller()};
    join(&client->ends, &ends[region], OF_OWNER);
    client->count++;
    return &ends[region];
}

static struct end **bucket_of(uint32_t receiver, uint32_t sender, uint32_t port)
{
    uint64_t hash = (((uint64_t)receiver * MAX_COMPONENTS + sender) << 32 | port) * GOLDEN_RATIO;

    return &buckets[((hash ^ hash >> 32) * GOLDEN_RATIO >> 32) * janus_self.ids.regions >> 32];
}

void ends_offer_to(struct end *end, uint32_t sender, uint32_t port)
{
    struct end **bucket = bucket_of(janus_component_id(end->owner), sender, port);

    end->sender = sender;
    end->port = port;
    join(&clients[sender].offers, end, TO_SENDER);
    join(bucket, end, SAME_HASH);
}

void ends_withdraw_offer(struct end *end)
{
    if (end->state == END_OFFERED)
        leave(end, TO_SENDER);
}

/* From now on no sender finds it. */
static void hide(struct end *end)
{
    ends_withdraw_offer(end);
    if (end->ring && end->state != END_BROKEN)
        leave(end, SAME_HASH);
}

struct end *ends_own(uint32_t region)
{
    return region < janus_self.ids.regions && ends[region].owner == janus_caller() ? &ends[region]
                                                                                   : NULL;
}

struct end *ends_find(uint32_t receiver, uint32_t sender, uint32_t port)
{
    struct end *end = *bucket_of(receiver, sender, port);

    while (end && !(janus_component_id(end->owner) == receiver && end->sender == sender &&
                    end->port == port))
        end = end->in[SAME_HASH].next;
    return end;
}

uint32_t ends_region(const struct end *end)
{
    return end - ends;
}

/* The other end must have lost the ring by now. A sender's own pages say that it is closed. */
static void break_end(struct end *end)
{
    hide(end);
    end->state = END_BROKEN;
    end->partner = NULL;
    if (end->ring)
        end->ring->is_open = false;
    thread_set_visit(&end->introduced, sched_wake);
}

void ends_remove(struct end *end)
{
    if (end->partner) {
        system_region_uncover(ends_region(end->ring ? end->partner : end));
        break_end(end->partner);
    }
    leave(end, OF_OWNER);
    client_of(end->owner)->count--;
    hide(end);
    thread_set_clear(&end->introduced);
    *end = (struct end){0};
}

void janus_client_gone(uint64_t identity)
{
    struct client *client = client_of(identity);

    janus_lock(&ends_lock);
    while (client->ends)
        ends_remove(client->ends);
    /* Only once, so that offers made since then stand for its next instance. */
    while (client->last_gone != identity && client->offers)
        break_end(client->offers);
    client->last_gone = identity;
    janus_unlock(&ends_lock);
}
