/* The interface to priority ceilings, and their end when their giver stops. */
#include "ceiling_calls.h"

#include <interfaces/sched_admin.h>
#include <interfaces/sched_wait.h>

#include "../core/core.h"
#include "../waits/ceilings.h"
#include "../waits/requests.h"
#include "priorities.h"

/* A thread that enters one meanwhile is either known here, or sees that the giver has stopped. */
bool ceilings_component_stopped(uint32_t component)
{
    members[component].has_stopped = true;
    return members[component].has_given_ceilings;
}

long serve_sched_admin_ceilings_take_back(uint32_t thread, uint64_t giver)
{
    for (int i = 0; i < CEILING_GIVERS; i++) {
        if (ceilings_given[thread][i].giver == giver) {
            struct thread *self = core_enter();

            requests_ask(&threads[thread], REQUEST_UPDATE_CEILINGS);
            core_leave(self);
        }
    }
    return 0;
}

/* Those that the calling component has given; or else an unused record; or NULL. */
static struct ceilings *ceilings_from_caller(struct thread *self)
{
    struct ceilings *unused = NULL;

    for (struct ceilings *each = ceilings_given[self->id];
         each < ceilings_given[self->id] + CEILING_GIVERS; each++) {
        if (each->giver == janus_context()->caller)
            return each;
        if (!each->priorities)
            unused = each;
    }
    return unused;
}

long serve_sched_wait_enter_ceiling(uint32_t priority)
{
    uint64_t caller = janus_context()->caller;
    long status = check_callers_priority(priority);

    if (status < 0)
        return status;
    struct thread *self = core_enter();
    struct ceilings *ceilings = ceilings_from_caller(self);

    if (ceilings) {
        if (self->home != caller)
            members[janus_component_id(caller)].has_given_ceilings = true;
        ceilings->giver = caller;
        ceilings->priorities |= 1ULL << priority;
        ceilings_update(self);
    }
    core_leave(self);
    return ceilings ? 0 : -EAGAIN;
}

/* It keeps its place among its equals, but only for a quantum: they must get their turns. */
long serve_sched_wait_leave_ceiling(uint32_t priority)
{
    long status = check_callers_priority(priority);

    if (status < 0)
        return status;
    struct thread *self = core_enter();
    struct ceilings *ceilings = ceilings_from_caller(self);
    struct runnable *runnable = &self->context->runnable;
    bool has_turn = janus_now() < self->turn_ends;

    if (ceilings)
        ceilings->priorities &= ~(1ULL << priority);
    runnable->placement = has_turn ? POLICY_FIRST : POLICY_LAST;
    ceilings_update(self);
    runnable->placement = POLICY_LAST;
    core_leave(self);
    if (!has_turn)
        self->turn_ends = janus_now() + self->core->quantum;
    return 0;
}
