#pragma once

#include "tests/lib/patina/tasks.h"

enum {
    MIDDLE = 20,
    HIGH = 30,
};

void run_owner_checks(void);
