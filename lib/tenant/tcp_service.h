#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if memory ran out. */
bool tcp_service_listen(uint16_t port);
