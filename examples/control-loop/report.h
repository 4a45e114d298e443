/* What the controller sends to the monitor. */
#pragma once

#include <stdint.h>

enum {
    REPORT_PORT = 0,
};

struct report {
    uint32_t step;
    uint32_t missed_periods;
    double speed;
};
