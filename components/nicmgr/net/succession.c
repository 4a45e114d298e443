#include "succession.h"

#include "state/flows.h"
#include "state/port_leases.h"

/* A restarted tenant keeps its peers, so that it can reset their connections. A stranger does not.
 */
void succession_step(struct tenant *tenant, uint64_t instance, uint64_t now)
{
    if (!port_leases_end_some(tenant->component, tenant->changes_hands, now) ||
        (tenant->changes_hands && !flows_forget_some(tenant->component)))
        return;
    if (tenant->changes_hands)
        tenant->stale_packets = tenant->inbox.length;
    tenant_remove_waiter(tenant, &tenant->armed);
    tenant->standby = 0;
    tenant->datagram = (struct open_datagram){0};
    tenant->wants_errors = tenant->wants_ipv6 = false;
    tenant->instance = instance;
}
