/* Telling servers that a client has gone. Each server takes one such notice at a time. */
#pragma once

#include "constructor/component.h"

/* Carries on from instance.links_told. True once every server has let go of the client. */
bool departures_announce(struct component *client);
