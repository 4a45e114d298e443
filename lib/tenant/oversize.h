/* A tenant with a lean buffer answers a datagram that it cannot hold with an error. */
#pragma once

#include "datagram.h"

/* Needs only the datagram's start. */
void oversize_refuse(const struct datagram *start);
