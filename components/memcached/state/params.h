#pragma once

#include <stdbool.h>

/* The component's params, beside memcached's own options. start.c reads them. */
struct params {
    unsigned connections; /* that one client may have open */
    bool admin;
};

extern struct params params;
