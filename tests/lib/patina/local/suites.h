/* Each runs at priority MIDDLE on one core, so a higher thread has blocked before it goes on. */
#pragma once

#include "tests/lib/patina/tasks.h"

enum {
    LOW = 10,
    MIDDLE = 20,
    HIGH = 30,
};

void run_lock_checks(void);
void run_timer_checks(void);
void run_channel_checks(void);
void run_event_checks(void);
