/* The nic interface. These functions run on the tenants' threads. */
#include <errno.h>
#include <interfaces/nic.h>
#include <interfaces/sched.h>
#include <janus/self.h>

#include "link.h"
#include "lock.h"
#include "net/arp.h"
#include "net/batch.h"
#include "net/host.h"

_Static_assert((int)NIC_MTU == ETHERNET_MTU, "a packet fills at most one frame");
_Static_assert((int)NIC_RECORD_HEADER == RECORD_HEADER && (int)NIC_RECORD_ALIGN == RECORD_ALIGN,
               "batches are as the interface says");
_Static_assert((int)PACKETS_PER_TURN < LINK_BACKLOG, "senders leave room for ARP and replies");

/* A sender looks for room in the NIC's ring this many times before it gives up. */
enum {
    ROOM_ATTEMPTS = 25000
};

#define ROOM_RETRY_TIME (MILLISECOND / 5)

/* NULL if the caller has no port. */
static struct tenant *calling_tenant(void)
{
    return tenant_by_component[janus_component_id(janus_context()->caller)];
}

long serve_nic_address(uint32_t *address)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;
    manager_lock();
    *address = tenant->known_address = host.address;
    manager_unlock();
    return 0;
}

long serve_nic_port(uint32_t index, uint16_t *port)
{
    const struct tenant *tenant = calling_tenant();

    if (!tenant || index >= tenant->port_count)
        return -ENOENT;
    *port = tenant->ports[index];
    return 0;
}

long serve_nic_dropped(uint64_t *inbound, uint64_t *outbound)
{
    const struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;
    manager_lock();
    *inbound = tenant->counters->dropped_inbound;
    *outbound = tenant->counters->dropped_outbound;
    manager_unlock();
    return 0;
}

/* Lets go of the lock meanwhile. */
static long block_unlocked(uint64_t deadline)
{
    manager_unlock();
    long status = sched_block(deadline);
    manager_lock();
    return status;
}

/* A tenant under a flood never blocks, so without this its equals would wait for whole quanta. */
static __attribute__((noinline)) void yield_unlocked(void)
{
    manager_unlock();
    sched_yield_now();
    manager_lock();
}

/* With the lock, as are the next two. */
static inline long receive(struct tenant *tenant, uint8_t *records, uint32_t room,
                           uint64_t deadline)
{
    if (!tenant->inbox.first && deadline != 0) {
        struct waiter waiter = {.thread = janus_active_thread()};

        tenant_add_waiter(tenant, &waiter);
        long status = block_unlocked(deadline);
        tenant_remove_waiter(tenant, &waiter);
        if (status == -EINTR)
            return status;
    } else if (deadline != 0) {
        yield_unlocked();
    }
    return batch_fill(tenant, records, room);
}

static inline bool earlier_frames_wait(void)
{
    return link_backlog() | arp_ended.length;
}

/* Returns 0 once they have gone; -EINTR; or -ENOBUFS if the NIC seems to be stuck. */
static __attribute__((cold, noinline)) long wait_for_room(void)
{
    /* Nobody waits again until the NIC has taken a frame. */
    static uint64_t stuck_after = UINT64_MAX;

    for (int attempt = 0; attempt < ROOM_ATTEMPTS; attempt++) {
        arp_release();
        link_flush();
        if (!earlier_frames_wait())
            return 0;
        if (link_counters.sent == stuck_after)
            break;
        if (block_unlocked(janus_now() + ROOM_RETRY_TIME) == -EINTR)
            return -EINTR;
    }
    stuck_after = link_counters.sent;
    return -ENOBUFS;
}

static inline long send(struct tenant *tenant, struct batch batch)
{
    long accepted = 0;
    long room = 0;

    while (batch.bytes) {
        if (room == 0 && earlier_frames_wait())
            room = wait_for_room();
        if (room == -EINTR)
            return room;
        if (room == 0)
            accepted += batch_send(tenant, &batch, janus_now());
        else
            batch_drop(tenant, &batch);
        link_flush();
        if (batch.bytes) {
            manager_unlock();
            manager_lock();
        }
    }
    return accepted;
}

long serve_nic_receive(uint32_t region, uint32_t offset, uint32_t length, uint64_t deadline)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;

    uint8_t *records = janus_region_bytes(region, offset, length);
    if (!records)
        return -EFAULT;
    if (length < record_bytes(NIC_MTU))
        return -EINVAL;

    manager_lock();
    long status = receive(tenant, records, length, deadline);
    manager_unlock();
    return status;
}

long serve_nic_send(uint32_t region, uint32_t offset, uint32_t length)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;

    const uint8_t *records = janus_region_bytes(region, offset, length);
    if (!records)
        return -EFAULT;

    manager_lock();
    long status = send(tenant, (struct batch){records, length});
    manager_unlock();
    return status;
}

__attribute__((flatten)) long serve_nic_exchange(uint32_t region, uint32_t room, uint32_t length,
                                                 uint64_t deadline, uint32_t *address)
{
    struct tenant *tenant = calling_tenant();

    if (!tenant)
        return -EPERM;

    uint8_t *records = janus_region_bytes(region, 0, (uint64_t)room + length);
    if (!records)
        return -EFAULT;
    if (room < record_bytes(NIC_MTU))
        return -EINVAL;

    manager_lock();
    long status = send(tenant, (struct batch){records + room, length});
    if (status >= 0) {
        status =
            receive(tenant, records, room, tenant->known_address == host.address ? deadline : 0);
        *address = tenant->known_address = host.address;
    }
    manager_unlock();
    return status;
}
