/* Telling servers that a client has gone. Each server takes one such notice at a time. */
#pragma once

#include "constructor/component.h"

/* Carries on from instance.links_told. Returns a server that is in the way, or NULL once every one
 * has let go of the client. Pauses. */
struct component *departures_announce(struct component *client);
