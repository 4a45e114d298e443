/* The boot options that the constructor checks, and those that it passes on. */
#pragma once

#include "constructor/state/component.h"

/* Names each one that is unknown or malformed, and so has no effect. */
void options_check(void);

/* A whole number of seconds up to a day, or -1. */
long options_read_seconds(const char *value);

struct boot_params {
    const char *text; /* "key=value" C strings, one after the other */
    uint32_t bytes;
};

/* They go before the spec's params, and so override them. */
struct boot_params options_params(const struct component *component);
