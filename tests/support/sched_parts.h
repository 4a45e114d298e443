/* For test schedulers: all of the shipped one but core.c and sched.c, which they include or wrap.
 */
#include "components/l4ipc/client.c"
#include "components/l4ipc/endpoint.c"
#include "components/sched/admin.c"
#include "components/sched/budget.c"
#include "components/sched/events.c"
#include "components/sched/heap.c"
#include "components/sched/inbox.c"
#include "components/sched/inheritance.c"
#include "components/sched/policies/fixed_priority.c"
#include "components/sched/priorities.c"
#include "components/sched/start.c"
#include "components/sched/wait.c"
