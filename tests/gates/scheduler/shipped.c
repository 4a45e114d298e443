/* The shipped scheduler, unchanged. dispatch.c has its core. */
#include "components/sched/calls/sched.c"
#include "tests/support/sched_parts.h"
