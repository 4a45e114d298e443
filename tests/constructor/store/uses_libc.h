/* The parts of libc that keep state for each thread, used on callers' threads. */
#pragma once

void prepare_keys(void);

/* How often this thread has been here, by its own key's value. Aborts if libc goes wrong. */
long use_libc(void);
