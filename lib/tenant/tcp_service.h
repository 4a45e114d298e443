#pragma once

#include <stdbool.h>
#include <stdint.h>

/* False if memory ran out. */
bool tcp_service_listen(uint16_t port);

/* After each round: lets the connections that wait for room use what has come free. */
void tcp_service_give_turns(void);
