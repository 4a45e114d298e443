/* The receive thread. */
#pragma once

/* Takes the text of the param `poll`. Returns NULL, or what is wrong with it. */
const char *poller_configure(const char *text);

/* Has the thread look at the ring, in case its interrupt was cleared before it came. */
void poller_nudge(void);

/* Makes the calling thread the receive thread, once the link has started. */
_Noreturn void poller_run(void);
