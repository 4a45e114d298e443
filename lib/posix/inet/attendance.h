/* Who takes the link's packets: a thread that waits anyway, and otherwise the timers' thread. */
#pragma once

/* Call it once a socket expects packets. Until the first does, the link holds them. */
void posix_inet_attend(void);

/* Ends each call or timer that may have made packets: delivers loopback's, and sends the rest. */
void posix_inet_flush(void);
