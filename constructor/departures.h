/*
 * Telling servers that a client has gone. Each server takes one such notice at a time, from queues
 * of its own. All of these pause.
 */
#pragma once

#include "constructor/state/component.h"

/*
 * The component has stopped. Unless its threads soon leave, its servers take an early notice by
 * themselves, so that they do not depend on CPU time at its priority. Those of its own clients that
 * waited for it to let go of them wait no longer.
 */
void departures_expect(struct component *stopped);

/* Its threads have left: each of its servers gets the last notice. */
void departures_announce(struct component *client);

/* Whether every one has let go of it. Its supervisor is woken as each does. */
bool departures_are_over(struct component *client);
