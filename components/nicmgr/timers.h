/* All that happens by the clock. It has a thread of its own, so the receive thread sets no timeout.
 */
#pragma once

#include <stdint.h>

/* Does what is due, once the link has started. Returns until when the thread is to block. */
uint64_t timers_run(void);
