/* The interface to priority ceilings, and their end when their giver stops. */
#include "ceiling_calls.h"

#include <interfaces/sched_wait.h>

#include "../core/core.h"
#include "../waits/ceilings.h"
#include "../waits/requests.h"
#include "priorities.h"

#define IDS_FOR_EACH_BIT (janus_self.ids.threads / 64)

static void take_back(struct thread *thread, uint64_t giver)
{
    for (int i = 0; i < CEILING_GIVERS; i++) {
        if (ceilings_given[thread - threads][i].giver == giver) {
            struct thread *self = core_enter();

            requests_ask(thread, REQUEST_UPDATE_CEILINGS);
            core_leave(self);
        }
    }
}

/* A thread that enters one meanwhile is either found here, or sees that the giver has stopped. */
void ceilings_component_stopped(uint32_t component)
{
    struct member *giver = &members[component];

    giver->has_stopped = true;
    for (uint64_t left = giver->has_given_ceilings; left; left &= left - 1) {
        for (uint32_t i = 0; i < IDS_FOR_EACH_BIT; i++)
            take_back(&threads[__builtin_ctzll(left) * IDS_FOR_EACH_BIT + i], giver->identity);
    }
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
            members[janus_component_id(caller)].has_given_ceilings |=
                1ULL << self->id / IDS_FOR_EACH_BIT;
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
