/* What the rest of the stack calls in TCP, besides ip/input.h. */
#pragma once

/* Delivers loopback's segments, and those that they lead to. */
void posix_tcp_deliver_local(void);

/* As `drain` in core/waits.h. */
void posix_tcp_drain(void);
