/* The second serial port of QEMU's machine, as a bell that either side can ring. For one thread. */
#pragma once

/* Takes the constructor's lock for a moment. */
void bell_open(void);

void bell_await(void);
void bell_ring(void);
