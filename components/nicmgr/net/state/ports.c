#include "ports.h"

enum {
    HASH_BITS = 16
};

struct machine_port machine_ports[UINT16_MAX + 1];

static uint16_t by_hash[1 << HASH_BITS];

/* No two ports of one tenant share a chain, so no tenant can make a chain long. */
static inline uint16_t *place_of(uint16_t component, uint16_t inner)
{
    uint16_t *link = &by_hash[(uint16_t)(inner + component * 0x9e37U)];

    while (*link && machine_ports[*link].component != component)
        link = &machine_ports[*link].same_hash;
    return link;
}

void ports_join(uint16_t machine, uint16_t component, uint16_t inner, bool is_leased)
{
    machine_ports[machine] =
        (struct machine_port){.component = component, .inner = inner, .is_leased = is_leased};
    *place_of(component, inner) = machine;
}

void ports_part(uint16_t machine)
{
    struct machine_port *port = &machine_ports[machine];

    *place_of(port->component, port->inner) = port->same_hash;
    *port = (struct machine_port){0};
}

uint16_t ports_find(uint16_t component, uint16_t inner)
{
    return *place_of(component, inner);
}
