#pragma once

#include <stdio.h>
#include <stdlib.h>

/* Says why the manager cannot go on, and stops it. The format must be a literal. */
#define FAIL(format, ...) ((void)fprintf(stderr, format "\n", ##__VA_ARGS__), exit(1))

/* Says how much `memory` the manager needs, and stops it. */
_Noreturn void fail_for_memory(void);
