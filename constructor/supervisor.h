/*
 * The constructor's own threads, which start components, reclaim stopped ones and restart them.
 * Each looks after the components of one priority whose mains share a core, and runs there at that
 * priority. A component with a budget has one to itself, which runs on that budget. So their work
 * delays others no more than the components themselves could.
 */
#pragma once

#include "constructor/state/component.h"

/* At boot, in this order. The statuses are the kernel's. */
void supervisors_assign(void);
uint64_t supervisors_pages(void); /* what they take from the constructor's pool */
long supervisors_start(void);

/* The component's state has changed. */
void supervisor_wake(struct component *component);

/* Its supervisor has something to report. This alone needs no lock. */
void supervisor_alert(const struct component *component);

/* The server has become ready, or will not: its clients need not wait to start. Pauses. */
void supervisors_tell_of(struct component *server);
