#pragma once

#include "tests/patina/tasks.h"

enum {
    MIDDLE = 20,
    HIGH = 30,
};

void run_owner_checks(void);
