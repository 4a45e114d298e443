/* The thread for all that happens by the clock, so that the receive thread needs no timeout. */
#pragma once

/* Makes the calling thread that thread, once the link has started. */
_Noreturn void timers_run(void);
