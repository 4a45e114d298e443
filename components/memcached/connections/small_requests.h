/* Requests that hold no input buffer, and at most two replies, however slowly their peers go on. */
#pragma once

#include "connections.h"

/* If the input, which is not empty, begins with one: its length up to any value. Or else 0. */
size_t small_request_bytes(const struct connection *connection, const char *input, size_t bytes);
