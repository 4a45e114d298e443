/* Whether a system call of the first core settles the other, and when. */
#pragma once

#include "directed.h"

/* The other core is about to commit a call. `condition` holds while the first one waits for it. */
#define SETTLES(condition, ...) (expect_settling(condition), DONE(__VA_ARGS__), check_settled())
#define DOES_NOT_SETTLE(...)                                                                       \
    (expect_settling(NULL), DONE(__VA_ARGS__),                                                     \
     CHECK(!other_core.must_settle && !other_hardware.flushes))

void expect_settling(bool (*condition)(void));
void check_settled(void);
