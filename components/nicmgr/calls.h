/* What the manager's interfaces have in common. All of it runs on the tenants' threads. */
#pragma once

#include <janus.h>
#include <janus/self.h>

#include "link.h"
#include "lock.h"
#include "net/batch.h"
#include "senders.h"

static inline uint16_t calling_component(void)
{
    return janus_component_id(janus_context()->caller);
}

/* NULL if the spec gives the caller no part in the network. */
static inline struct tenant *calling_tenant(void)
{
    return tenant_by_component[calling_component()];
}

/* With the lock, which it lets go of in between. */
__attribute__((cold, noinline)) void tenant_pass_to_caller(struct tenant *tenant);

/* Takes the lock, for a call that reads or changes what is the calling instance's. */
static inline void lock_for(struct tenant *tenant)
{
    manager_lock();
    if (tenant->instance != janus_context()->caller)
        tenant_pass_to_caller(tenant);
}

/* As nic_is_reachable. Without the lock. */
bool caller_is_reachable(uint16_t port);

/* As nic_sockets_lease, with ports in host order. Without the lock. */
long lease_for_caller(uint32_t protocol, uint16_t port, struct address peer, uint16_t peer_port,
                      bool holds);

/* With the lock. Returns how many packets were accepted, or -EINTR. */
static inline long send_batch(struct tenant *tenant, struct batch batch)
{
    long accepted = 0;

    while (batch.bytes) {
        if (senders_must_wait()) {
            long status = senders_wait(tenant, batch);

            return status < 0 ? status : accepted + status;
        }
        accepted += batch_send(tenant, &batch, UINT32_MAX, janus_now());
        link_flush();
        if (batch.bytes)
            manager_pause();
    }
    return accepted;
}
