/*
 * TCP and UDP for a tenant, through lwIP's raw API (<lwip/tcp.h>, <lwip/udp.h>). Use these and
 * lwIP from one thread only. Both return 0, or the NIC manager's negative status.
 */
#pragma once

/* Call once, before any of lwIP's functions. */
long janus_network_start(void);

/*
 * Waits for packets or lwIP's next timer, runs the callbacks that are due and sends their output.
 * It waits up to 10 s for a NIC manager that is restarting.
 */
long janus_network_round(void);
