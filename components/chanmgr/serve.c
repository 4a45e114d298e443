/* Joins the two ends of a channel once each has named the other. No message passes through here. */
#include <interfaces/chanmgr.h>
#include <interfaces/sched.h>
#include <interfaces/system.h>
#include <janus/tables.h>
#include <janus/waiters.h>

#include "ends.h"

/* By sender: its threads that await an offer. */
static struct janus_waiter **JANUS_BY_COMPONENT(connecting);

static uintptr_t key_of(uint32_t receiver, uint32_t port)
{
    return (uintptr_t)receiver << 32 | port;
}

static uint32_t calling_id(void)
{
    return janus_component_id(janus_caller());
}

static long unlock_with(long status)
{
    janus_unlock(&ends_lock);
    return status;
}

long serve_chanmgr_offer(uint32_t region, uint32_t sender, uint32_t port, uint64_t shape)
{
    size_t bytes = ring_bytes(shape >> 32, (uint32_t)shape);

    if (!bytes || sender >= janus_self.ids.components)
        return -EINVAL;
    janus_lock(&ends_lock);
    long status = ends_find(calling_id(), sender, port) ? -EADDRINUSE : ends_admit(region, bytes);
    if (status < 0)
        return unlock_with(status);

    struct end *end = ends_add(region, END_OFFERED);
    end->ring = janus_region_bytes(region, 0, bytes);
    ends_offer_to(end, sender, port);
    end->shape = shape;
    for (const struct janus_waiter *waiter = connecting[sender]; waiter; waiter = waiter->next) {
        if (waiter->key == key_of(calling_id(), port))
            sched_wake(waiter->thread);
    }
    return unlock_with(0);
}

static long await_offer(uint32_t receiver, uint32_t port, uint64_t deadline)
{
    struct janus_waiter self;

    if (deadline <= janus_now())
        return -ETIMEDOUT;
    janus_add_waiter(&connecting[calling_id()], &self, key_of(receiver, port));
    janus_unlock(&ends_lock);
    long status = sched_block(deadline);
    janus_lock(&ends_lock);
    janus_remove_waiter(&connecting[calling_id()], &self);
    return status == -EINTR ? status : 0;
}

long serve_chanmgr_connect(uint32_t region, uint32_t receiver, uint32_t port, uint64_t deadline,
                           uint32_t *message_size, uint32_t *capacity)
{
    struct end *offer = NULL;
    long status = 0;

    if (receiver >= janus_self.ids.components)
        return -EINVAL;
    janus_lock(&ends_lock);
    while (status == 0 && (status = ends_admit(region, 1)) == 0 &&
           !(offer = ends_find(receiver, calling_id(), port)))
        status = await_offer(receiver, port, deadline);
    if (!offer)
        return unlock_with(status);
    const size_t bytes = ring_bytes(offer->shape >> 32, (uint32_t)offer->shape);
    status = offer->partner ? -EISCONN : system_region_cover(region, ends_region(offer), bytes);
    if (status < 0)
        return unlock_with(status);

    ends_withdraw_offer(offer);
    offer->state = END_CONNECTED;
    offer->partner = ends_add(region, END_CONNECTED);
    offer->partner->partner = offer;
    *message_size = offer->shape >> 32;
    *capacity = (uint32_t)offer->shape;
    return unlock_with(0);
}

long serve_chanmgr_introduce(uint32_t region, uint64_t *peer, uint64_t *manager)
{
    static uint64_t identity;

    janus_lock(&ends_lock);
    struct end *end = ends_own(region);
    if (!end)
        return unlock_with(-EBADF);
    if (!identity)
        system_identity(&identity);
    if (thread_set_add(&end->introduced, janus_thread()) < 0)
        return unlock_with(-ENOMEM);
    *peer = end->partner ? end->partner->owner : 0;
    *manager = identity;
    return unlock_with(0);
}

long serve_chanmgr_wake(uint32_t region, uint32_t thread)
{
    janus_lock(&ends_lock);
    const struct end *end = ends_own(region);
    if (!end)
        return unlock_with(-EBADF);
    if (!end->partner || !thread_set_has(&end->partner->introduced, thread))
        return unlock_with(-EPERM);
    janus_unlock(&ends_lock);
    return sched_wake(thread);
}

long serve_chanmgr_close(uint32_t region)
{
    janus_lock(&ends_lock);
    struct end *end = ends_own(region);
    if (end)
        ends_remove(end);
    return unlock_with(end ? 0 : -EBADF);
}
