#include "tenants.h"

#include <stdlib.h>

#include "number.h"

uint32_t tenant_count;
struct tenant *tenant_by_component[MAX_COMPONENTS];
uint16_t component_by_port[UINT16_MAX + 1];

static uint32_t free_shared_buffers = SHARED_BUFFERS;

static bool grant(uint16_t port, uint16_t component)
{
    struct tenant *tenant = tenant_by_component[component];

    if (!tenant) {
        tenant = tenant_by_component[component] = calloc(1, sizeof *tenant);
        if (!tenant)
            return false;
        tenant->index = tenant->next_id = tenant_count++;
    }

    uint16_t *ports = realloc(tenant->ports, (tenant->port_count + 1) * sizeof *ports);
    if (!ports)
        return false;
    tenant->ports = ports;
    tenant->ports[tenant->port_count++] = port;
    component_by_port[swap16(port)] = component;
    return true;
}

const char *tenants_configure(const char *grants)
{
    static const char malformed[] = "it must be a list of PORT:COMPONENT";

    while (*grants) {
        uint16_t port = take_number(&grants, UINT16_MAX);
        if (port == 0 || *grants++ != ':')
            return malformed;

        uint16_t component = take_number(&grants, MAX_COMPONENTS - 1);
        if (component == 0 || (*grants && *grants++ != ','))
            return malformed;
        if (tenant_of_port(swap16(port)))
            return "a port is granted twice";
        if (!grant(port, component))
            return "there is no memory for so many tenants; raise `memory`";
    }
    return NULL;
}

/*
 * A tenant may hold as many shared buffers as it leaves free. One that never reads so ends up with
 * half of them and the next with a quarter, while tenants that keep up need only a few.
 */
bool tenant_charge(struct tenant *tenant)
{
    if (tenant->buffers >= TENANT_RESERVED_BUFFERS) {
        if (tenant->buffers - TENANT_RESERVED_BUFFERS >= free_shared_buffers)
            return false;
        free_shared_buffers--;
    }
    tenant->buffers++;
    return true;
}

void tenant_refund(struct tenant *tenant)
{
    if (--tenant->buffers >= TENANT_RESERVED_BUFFERS)
        free_shared_buffers++;
}

bool tenant_deliver(struct tenant *tenant, struct frame *frame)
{
    if (!tenant_charge(tenant)) {
        tenant->dropped_inbound++;
        link_free(frame);
        return false;
    }
    frame_queue_push(&tenant->inbox, frame);

    struct waiter *waiter = tenant->waiters;
    if (waiter) {
        tenant->waiters = waiter->next;
        wake_thread(waiter->thread);
    }
    return true;
}

struct frame *tenant_take(struct tenant *tenant)
{
    tenant_refund(tenant);
    return frame_queue_pop(&tenant->inbox);
}

void tenant_add_waiter(struct tenant *tenant, struct waiter *waiter)
{
    waiter->next = tenant->waiters;
    tenant->waiters = waiter;
}

void tenant_remove_waiter(struct tenant *tenant, const struct waiter *waiter)
{
    for (struct waiter **link = &tenant->waiters; *link; link = &(*link)->next) {
        if (*link == waiter) {
            *link = waiter->next;
            return;
        }
    }
}
