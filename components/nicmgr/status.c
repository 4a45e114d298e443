/* The nic_status interface. Only components with the grant "status" hold a capability to it. */
#include <errno.h>
#include <interfaces/nic_status.h>
#include <janus/self.h>

#include "net/state/tenants.h"

/* Each counter is one word, so reading takes no lock, and delays no packet. */

long serve_nic_status_frames(uint64_t *received, uint64_t *sent)
{
    *received = link_counters.received;
    *sent = link_counters.sent;
    return 0;
}

long serve_nic_status_tenant(uint32_t component, uint32_t index, uint64_t *count)
{
    if (component >= janus_self.ids.components ||
        !(tenant_by_component[component] || tenant_counters[component].refused))
        return -ESRCH;
    if (index >= sizeof *tenant_counters / sizeof *count)
        return -ENOENT;
    *count = ((const uint64_t *)&tenant_counters[component])[index];
    return 0;
}
