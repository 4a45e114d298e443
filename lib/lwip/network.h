#pragma once

/* janus_network_round for an endless loop: the output waits for the next round's only call. */
long lwip_port_round(void);
