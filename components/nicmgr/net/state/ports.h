/* The machine's ports, and the tenants' own ports that they stand for. All are in network order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct machine_port {
    uint16_t component; /* 0 for nobody */
    uint16_t inner;
    uint16_t same_hash;
    bool is_leased;     /* and not given by the spec */
    bool asks_by_alias; /* its last packet to the name server was sent to DNS_ALIAS */
};

extern struct machine_port machine_ports[UINT16_MAX + 1];

/* The machine's port must be nobody's, and the inner one must have none. */
void ports_join(uint16_t machine, uint16_t component, uint16_t inner, bool is_leased);
void ports_part(uint16_t machine);

/* The machine's port for a tenant's own, or 0. */
uint16_t ports_find(uint16_t component, uint16_t inner);
