/* The component's own space of ports, and which socket a packet is for. */
#pragma once

#include "ip/address.h"
#include "lib/containers/list.h"
#include "table.h"

/* A socket's place in that space, or that of a connection in TIME-WAIT. */
struct endpoint {
    struct table_node node; /* among TCP's connections, while `is_connected` */
    struct list_node at_port;
    struct port *port; /* NULL while it has none. Its number stays in `ends` after that. */
    struct ends ends;
    uint8_t protocol;
    bool is_v6_only, reuses_address, reuses_port;
    bool is_connected, is_time_wait;
};

/* Number 0 takes any that is free. Returns 0, -EADDRINUSE or -ENOMEM. */
long posix_port_bind(struct endpoint *endpoint, uint16_t number);

/* For an accepted connection, or one that goes into TIME-WAIT. */
void posix_port_share(struct endpoint *endpoint, const struct endpoint *owner);

/* Harmless without a port. */
void posix_port_leave(struct endpoint *endpoint);

/* A listener gets the packets of no connection, and so does each UDP socket. */
long posix_port_listen(struct endpoint *endpoint);
void posix_port_stop_listening(struct endpoint *endpoint);
struct endpoint *posix_port_find_listener(int protocol, const struct ends *ends);

/* The endpoint's port may then send there over the link, until its last socket leaves. */
long posix_port_lease(struct endpoint *endpoint, struct ip remote, uint16_t remote_port);

void posix_port_connect(struct endpoint *endpoint);
void posix_port_disconnect(struct endpoint *endpoint);
struct endpoint *posix_port_find_connection(const struct ends *ends);

/* The function may not connect or disconnect any. */
void posix_port_visit_connections(void (*visit)(struct endpoint *endpoint));
