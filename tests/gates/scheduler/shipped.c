/* The shipped scheduler, unchanged. dispatch.c has its core. */
#include "components/sched/admin.c"
#include "components/sched/fixed_priority.c"
#include "components/sched/sched.c"
#include "components/sched/timeouts.c"
