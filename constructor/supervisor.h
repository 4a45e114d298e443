/*
 * What the boot thread does for the rest of its life: it starts components, reclaims stopped ones
 * and restarts them. It outranks every other thread, and waits for no component in particular.
 */
#pragma once

_Noreturn void supervisor_run(void);

/* Some component's state has changed. */
void supervisor_wake(void);
