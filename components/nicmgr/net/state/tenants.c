#include "tenants.h"

#include <janus/tables.h>
#include <stdlib.h>
#include <sys/param.h>

#include "number.h"

struct tenant_counters *JANUS_BY_COMPONENT(tenant_counters);
uint32_t tenant_count;
struct tenant **JANUS_BY_COMPONENT(tenant_by_component);
uint16_t component_by_port[UINT16_MAX + 1];

static struct tenant *all_tenants;
static uint32_t reserved_buffers; /* for each */
static uint32_t shared_buffers = LEAST_SHARED_BUFFERS;
static uint32_t free_shared_buffers = LEAST_SHARED_BUFFERS;

const char TENANTS_NEED_MEMORY[] = "there is no memory for so many tenants";

static bool grant(uint16_t port, uint16_t component, bool changes_hands)
{
    static bool *JANUS_BY_COMPONENT(is_counted);
    struct tenant *tenant = tenant_by_component[component];

    component_by_port[swap16(port)] = component;
    if (!is_counted[component]) {
        is_counted[component] = true;
        tenant_count++;
        tenant = tenant_by_component[component] = calloc(1, sizeof *tenant);
        if (tenant) {
            tenant->changes_hands = changes_hands;
            tenant->next = all_tenants;
            all_tenants = tenant;
            tenant->index = tenant_count - 1;
            tenant->counters = &tenant_counters[component];
        }
    }
    if (!tenant)
        return false;

    uint16_t *ports = realloc(tenant->ports, (tenant->port_count + 1) * sizeof *ports);
    if (!ports)
        return false;
    tenant->ports = ports;
    tenant->ports[tenant->port_count++] = port;
    return true;
}

const char *tenants_configure(const char *grants)
{
    static const char malformed[] = "it must be a list of PORT:COMPONENT";
    const char *problem = NULL;

    while (*grants) {
        uint16_t port = take_number(&grants, UINT16_MAX);
        if (port == 0 || *grants++ != ':')
            return malformed;

        uint16_t component = take_number(&grants, janus_self.ids.components - 1);
        const bool changes_hands = *grants == '*';
        grants += changes_hands;
        if (component == 0 || (*grants && *grants++ != ','))
            return malformed;
        if (tenant_of_port(swap16(port)))
            return "a port is granted twice";
        if (!grant(port, component, changes_hands))
            problem = TENANTS_NEED_MEMORY;
    }
    reserved_buffers = MAX(MIN(ALL_RESERVED_BUFFERS / MAX(tenant_count, 1), MOST_RESERVED_BUFFERS),
                           LEAST_RESERVED_BUFFERS);
    return problem || identifications_divide(tenant_count) ? problem : TENANTS_NEED_MEMORY;
}

void tenants_offer_buffers(size_t count)
{
    free_shared_buffers = shared_buffers = MIN(shared_buffers + count, MOST_SHARED_BUFFERS);
}

uint32_t tenants_buffer_limit(void)
{
    return tenant_count * reserved_buffers + shared_buffers;
}

/*
 * A tenant may hold as many shared buffers as it leaves free. One that never reads so ends up with
 * half of them and the next with a quarter, while tenants that keep up need only a few. Its
 * inbox and ARP count apart, so that replies to a dead peer do not keep out live peers' requests.
 */
bool tenant_charge(struct tenant *tenant, uint32_t held)
{
    if (tenant->counters->buffers >= reserved_buffers) {
        if (free_shared_buffers == 0 || held >= free_shared_buffers + reserved_buffers)
            return false;
        free_shared_buffers--;
    }
    tenant->counters->buffers++;
    return true;
}

void tenant_refund(struct tenant *tenant)
{
    if (--tenant->counters->buffers >= reserved_buffers)
        free_shared_buffers++;
}

static void wake_one(struct tenant *tenant)
{
    const struct waiter *waiter = tenant->waiters;

    tenant->waiters = waiter->next;
    wake_thread(waiter->thread);
}

bool tenant_deliver(struct tenant *tenant, struct frame *frame)
{
    if (!tenant_charge(tenant, tenant->inbox.length)) {
        tenant->counters->dropped_inbound++;
        link_free(frame);
        return false;
    }
    frame_queue_push(&tenant->inbox, frame);
    tenant->counters->received++;
    if (tenant->waiters)
        wake_one(tenant);
    return true;
}

struct frame *tenant_take(struct tenant *tenant)
{
    tenant_refund(tenant);
    return frame_queue_pop(&tenant->inbox);
}

void tenants_wake_all(void)
{
    for (struct tenant *tenant = all_tenants; tenant; tenant = tenant->next) {
        while (tenant->waiters)
            wake_one(tenant);
    }
}
