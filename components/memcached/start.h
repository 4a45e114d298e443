#pragma once

#include <stdbool.h>

/* The component's params, beside memcached's own options. */
struct params {
    unsigned connections; /* that one client may have open */
    bool admin;
};

extern struct params params;

/* memcached's main has reached its loop: lets janus_init return. Later calls do nothing. */
void start_complete(void);
