#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Opens the one memcached connection that all datagrams share. 0 or a negative status. */
long udp_service_start(void);

/* False if memory ran out. */
bool udp_service_listen(uint16_t port);
