/* Telling servers that a client has gone. Each server takes one such notice at a time. */
#pragma once

#include "constructor/state/component.h"

/*
 * The client has stopped. Unless its threads soon leave, its servers take an early notice by
 * themselves, so that they do not depend on CPU time at its priority. Pauses.
 */
void departures_expect(const struct component *client);

/* Its threads have left: there is no early notice from now on. Pauses. */
void departures_begin(const struct component *client);

/* Carries on from instance.servers_told. Returns a server that is in the way, or NULL once every
 * one has let go of the client. Pauses. */
struct component *departures_announce(struct component *client);
