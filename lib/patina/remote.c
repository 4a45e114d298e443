/*
 * The ends of channels between components. Each has a region, shared with the manager: the
 * receiver's holds the ring, and the sender's is a window that shows it while they are connected.
 */
#include <interfaces/chanmgr.h>
#include <stdlib.h>

#include "thread_set.h"
#include "wait.h"

enum {
    /* When the ring goes, a send in progress lands on the second page, and spares `is_open`. */
    WINDOW_BYTES = 2 * PAGE_BYTES,
};

struct end {
    struct remote remote;
    struct janus_region region;
    struct end *next_spare;
    struct thread_set introduced;
};

/* A region lasts as long as its component, so those of closed ends serve again. */
static struct janus_lock spares_lock;
static struct end *spares;

static struct end *take_spare(size_t bytes)
{
    struct end **best = NULL;

    janus_lock(&spares_lock);
    for (struct end **link = &spares; *link; link = &(*link)->next_spare) {
        if ((*link)->region.size >= bytes && (!best || (*link)->region.size < (*best)->region.size))
            best = link;
    }
    struct end *end = best ? *best : NULL;
    if (end)
        *best = end->next_spare;
    janus_unlock(&spares_lock);
    return end;
}

static void keep_spare(struct end *end)
{
    janus_lock(&spares_lock);
    end->next_spare = spares;
    spares = end;
    janus_unlock(&spares_lock);
}

static long introduce(struct remote *remote)
{
    uint32_t thread = janus_active_thread();
    struct thread_set *introduced = &((struct end *)remote)->introduced;
    bool is_known = remote->peer && thread_set_has(introduced, thread);
    long status = is_known ? 0 : chanmgr_introduce(remote->region, &remote->peer, &remote->manager);

    if (status >= 0) {
        thread_set_add(introduced, thread); /* or else it is introduced again */
        remote->familiar = remote->peer ? thread : 0;
    }
    /* To our callers, -EBADF would mean their own handle. A manager that has restarted gives it. */
    return status == -EBADF ? JANUS_SERVER_DIED : status;
}

static void relay(uint32_t region, uint32_t thread)
{
    chanmgr_wake(region, thread);
}

/* Without the manager's word for it, the peer may still have the region. */
static void close_end(struct remote *remote)
{
    thread_set_clear(&((struct end *)remote)->introduced);
    if (chanmgr_close(remote->region) >= 0)
        keep_spare((struct end *)remote);
    else
        free(remote);
}

/* Its region is all zeros. */
static long make_end(size_t bytes, struct end **made)
{
    struct end *end = take_spare(bytes);
    struct janus_region region;

    if (end) {
        region = end->region;
        memset(region.base, 0, region.size);
    } else {
        end = malloc(sizeof(*end));
        long status =
            end ? chanmgr_share((bytes + PAGE_BYTES - 1) & -PAGE_BYTES, &region) : -ENOMEM;
        if (status < 0) {
            free(end);
            return status;
        }
    }
    *end = (struct end){
        .remote = {region.id, .introduce = introduce, .relay = relay, .close = close_end},
        .region = region,
    };
    /* So that a late waker of the region's last channel finds no sleeper that it knows. */
    end->remote.sleeps = janus_now() * SLEEPER_SERIAL;
    *made = end;
    return 0;
}

struct shape {
    uint32_t message_size, capacity;
};

/* A receiver gives the shape, and a sender learns it. */
static long set_up(struct end *end, enum side side, uint32_t peer, uint32_t port, uint64_t deadline,
                   struct shape *shape)
{
    if (side == SENDER)
        return chanmgr_connect(end->region.id, peer, port, deadline, &shape->message_size,
                               &shape->capacity);
    ((struct ring_memory *)end->region.base)->is_open = true;
    return chanmgr_offer(end->region.id, peer, port,
                         (uint64_t)shape->message_size << 32 | shape->capacity);
}

static patina_handle open_end(enum side side, const char *name, uint32_t port, uint64_t deadline,
                              struct shape shape)
{
    long peer = name ? janus_find(name) : -EINVAL;

    if (peer < 0)
        return peer;
    struct object *object = patina_allocate();
    if (!object)
        return -EMFILE;
    size_t bytes = side == SENDER ? WINDOW_BYTES : ring_bytes(shape.message_size, shape.capacity);
    struct end *end = NULL;
    long status = make_end(bytes, &end);

    if (status >= 0 && (status = set_up(end, side, peer, port, deadline, &shape)) < 0)
        keep_spare(end);
    if (status < 0) {
        patina_free(object);
        return status;
    }
    object->remote = &end->remote;
    object->ring = ring_in(end->region.base, shape.message_size, shape.capacity);
    return patina_open(object, side == SENDER ? KIND_SENDER : KIND_RECEIVER);
}

patina_handle patina_channel_from(const char *sender, uint32_t port, size_t message_size,
                                  size_t capacity)
{
    if (!ring_bytes(message_size, capacity))
        return -EINVAL;
    return open_end(RECEIVER, sender, port, PATINA_NO_WAIT, (struct shape){message_size, capacity});
}

patina_handle patina_channel_to(const char *receiver, uint32_t port, uint64_t deadline)
{
    return open_end(SENDER, receiver, port, deadline, (struct shape){0});
}
