#include "port_leases.h"

#include <janus/tables.h>

#include "ports.h"
#include "share.h"

/* Each lease is in a list of its tenant's, and while nothing holds it also in one of all. */
enum chain {
    OF_TENANT,
    OF_ALL,
    CHAINS,
};

/* Of ports, with the longest unused first. 0 ends it. */
struct list {
    uint16_t first, last;
};

struct port_lease {
    uint64_t used_at;
    struct {
        uint16_t older, newer;
    } links[CHAINS];
    uint16_t component;
    uint8_t holders;
    bool has_ended; /* with its instance, so its port is closed */
};

struct borrower {
    struct list held, resting, ended;
    uint32_t count;
    uint32_t ended_count; /* of those */
    bool changes_hands;
};

enum {
    LEASES = UINT16_MAX + 1 - FIRST_LEASED_PORT
};

static struct borrower *JANUS_BY_COMPONENT(borrowers_by_component);
static struct port_lease leases[LEASES] LARGE;
static struct list all_unheld;
static uint16_t free_ports[LEASES];
static uint32_t free_count;
static struct share share;

static struct port_lease *lease_of(uint16_t port)
{
    return &leases[swap16(port) - FIRST_LEASED_PORT];
}

static void append(struct list *list, enum chain chain, uint16_t port)
{
    lease_of(port)->links[chain].older = list->last;
    lease_of(port)->links[chain].newer = 0;
    *(list->last ? &lease_of(list->last)->links[chain].newer : &list->first) = port;
    list->last = port;
}

static void take_out(struct list *list, enum chain chain, uint16_t port)
{
    uint16_t older = lease_of(port)->links[chain].older;
    uint16_t newer = lease_of(port)->links[chain].newer;

    *(older ? &lease_of(older)->links[chain].newer : &list->first) = newer;
    *(newer ? &lease_of(newer)->links[chain].older : &list->last) = older;
}

/* Applies `append` or `take_out` to the lists in which the lease belongs. */
static void in_lists(void (*apply)(struct list *, enum chain, uint16_t), uint16_t port)
{
    const struct port_lease *lease = lease_of(port);
    struct borrower *own = &borrowers_by_component[lease->component];

    if (lease->holders) {
        apply(&own->held, OF_TENANT, port);
    } else {
        apply(lease->has_ended ? &own->ended : &own->resting, OF_TENANT, port);
        apply(&all_unheld, OF_ALL, port);
    }
}

void port_leases_divide(uint32_t borrowers)
{
    for (uint32_t port = FIRST_LEASED_PORT; borrowers && port <= UINT16_MAX; port++) {
        if (!machine_ports[swap16(port)].component)
            free_ports[free_count++] = swap16(port);
    }
    share = share_divide(free_count, borrowers, MOST_RESERVED_LEASES);
}

static bool has_rested(uint16_t port, uint64_t now)
{
    return port && now >= lease_of(port)->used_at + LEASE_REST_TIME;
}

static void take_back(uint16_t port)
{
    in_lists(take_out, port);
    if (lease_of(port)->has_ended)
        borrowers_by_component[lease_of(port)->component].ended_count--;
    else
        ports_part(port);
}

/*
 * A stranger cannot use the ports that its place still holds for those before it. So that it has
 * what it was promised, the place may then hold twice as many as it leaves free.
 */
static bool may_take_free(const struct borrower *own)
{
    bool is_owed = own->changes_hands && own->count - own->ended_count < share.reserved;

    return share_allows(&share, own->count) ||
           (is_owed && own->count < share.reserved + 2 * share.free);
}

static void reclaim_rested(const struct borrower *needy, uint64_t now)
{
    for (int i = 0; i < PACKETS_PER_TURN && !share_allows(&share, needy->count) &&
                    has_rested(all_unheld.first, now);
         i++) {
        uint16_t port = all_unheld.first;

        take_back(port);
        share_return(&share, &borrowers_by_component[lease_of(port)->component].count);
        free_ports[free_count++] = port;
    }
}

/* At random, so that nobody off the path can forge an answer. */
static uint16_t take_free(struct borrower *own)
{
    uint16_t *chosen = &free_ports[random_number() % free_count];
    uint16_t port = *chosen;

    *chosen = free_ports[--free_count];
    share_take(&share, &own->count);
    return port;
}

static uint16_t reuse_own(const struct borrower *own, uint64_t now)
{
    uint16_t port = own->ended.first;

    if (!port || (own->changes_hands && !has_rested(port, now)))
        port = own->resting.first;
    if (port)
        take_back(port);
    return port;
}

uint16_t port_lease_take(uint16_t component, uint16_t inner, uint64_t now)
{
    struct borrower *own = &borrowers_by_component[component];

    reclaim_rested(own, now);

    uint16_t port = may_take_free(own) ? take_free(own) : reuse_own(own, now);
    if (port) {
        *lease_of(port) = (struct port_lease){.used_at = now, .component = component};
        in_lists(append, port);
        ports_join(port, component, inner, true);
    }
    return port;
}

void port_lease_update(uint16_t machine, unsigned added, unsigned removed, uint64_t now)
{
    struct port_lease *lease = lease_of(machine);
    uint8_t holders = (lease->holders | added) & ~removed;

    if (holders && lease->holders) {
        lease->holders = holders;
        return;
    }
    in_lists(take_out, machine);
    lease->holders = holders;
    lease->used_at = now;
    in_lists(append, machine);
}

bool port_leases_end_some(uint16_t component, bool next_is_stranger, uint64_t now)
{
    struct borrower *own = &borrowers_by_component[component];

    own->changes_hands = next_is_stranger;
    for (int i = 0; i < PACKETS_PER_TURN; i++) {
        uint16_t port = own->resting.first ? own->resting.first : own->held.first;

        if (!port)
            return true;
        take_back(port);
        *lease_of(port) =
            (struct port_lease){.used_at = now, .component = component, .has_ended = true};
        own->ended_count++;
        in_lists(append, port);
    }
    return false;
}
