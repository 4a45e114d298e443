#include "constructor/supervisor.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>

#include "constructor/build/scheduling.h"
#include "constructor/build/threads.h"
#include "constructor/lifecycle.h"
#include "constructor/memory/stacks.h"
#include "constructor/platform/console/console.h"
#include "constructor/platform/console/output.h"
#include "constructor/platform/iommu/faults.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"
#include "constructor/update.h"
#include "constructor/upkeep.h"
#include "kernel/abi/syscall.h"

enum {
    STACK_PAGES = 2,
    CONSOLE_STEP_NANOSECONDS = 1000 * 1000,
};

struct supervisor {
    uint32_t core;
    uint32_t priority;
    const struct component *payer; /* its only component, if that has a budget */
    struct heap agenda;            /* the components that need it, by when */
    _Atomic bool has_news;
    bool has_nic;
    struct output_showing showing;
};

static struct supervisor *JANUS_TABLE(supervisors, ID_OF_SUPERVISOR);
static uint32_t supervisor_count;

/* They have the last ids, which the composer leaves free. */
static uint32_t thread_of(const struct supervisor *supervisor)
{
    return janus_self.ids.threads - 1 - (supervisor - supervisors);
}

static void wake(struct supervisor *supervisor)
{
    if (!atomic_exchange(&supervisor->has_news, true))
        sched_wake(thread_of(supervisor));
}

void supervisor_alert(const struct component *component)
{
    wake(component->supervisor);
}

void supervisor_wake(struct component *component)
{
    struct supervisor *supervisor = component->supervisor;

    if (!supervisor)
        return;
    queue_move(&supervisor->agenda, &component->turn, janus_now());
    wake(supervisor);
}

static struct component *take_first(struct heap *queue)
{
    return CONTAINER_OF(queue_take_first(queue), struct component, turn);
}

/* The most urgent first, since each that starts may keep the CPU from this thread. */
void supervisors_tell_of(struct component *server)
{
    for (; server->starters.first && !lifecycle_is_on_its_way(server); lock_pause())
        supervisor_wake(take_first(&server->starters));
}

static void attend(struct supervisor *self, struct component *component, uint64_t now)
{
    struct component *awaited = upkeep_attend(component, now);

    /* It has had news in a pause. */
    if (component->turn.heap)
        return;
    if (awaited)
        queue_move(&awaited->starters, &component->turn, component_rank(component));
    else if (component->state != COMPONENT_GONE && component->instance.due > now)
        queue_move(&self->agenda, &component->turn, component->instance.due);
}

/* Returns when the next is due. */
static uint64_t attend_those_due(struct supervisor *self)
{
    self->has_news = false;
    for (uint64_t now; heap_least_key(&self->agenda) <= (now = janus_now()); lock_pause()) {
        attend(self, take_first(&self->agenda), now);
        if (self->has_nic)
            iommu_faults_report();
    }
    lifecycle_end_if_settled();
    return heap_least_key(&self->agenda);
}

/* Until there is news or the deadline. The console gets a short step now and then. */
static void rest(struct supervisor *self, uint64_t deadline)
{
    while (!self->has_news && janus_now() < deadline) {
        if (!console_is_behind()) {
            sched_block(deadline);
            continue;
        }
        uint64_t next_step = janus_now() + CONSOLE_STEP_NANOSECONDS;

        if (sched_block(next_step < deadline ? next_step : deadline) == -ETIMEDOUT)
            console_catch_up(&self->showing);
    }
}

void janus_libc_start_thread(void)
{
    update_serve();
    struct supervisor *self = &supervisors[janus_self.ids.threads - 1 - janus_thread()];
    const struct component *payer = self->payer;

    if (payer)
        sched_admin_share_budget(component_id(payer), payer->first_thread, payer->template->budget,
                                 payer->template->period);
    janus_lock(&constructor_lock);
    for (;;) {
        uint64_t deadline = attend_those_due(self);

        if (self->has_nic)
            iommu_faults_report();
        if (self->has_news)
            continue;
        janus_unlock(&constructor_lock);
        rest(self, deadline);
        janus_lock(&constructor_lock);
    }
}

static void assign(struct component *component, struct supervisor *supervisor)
{
    const uint32_t number = supervisor - supervisors;
    const uint32_t thread = thread_of(supervisor);

    supervisor_count += !supervisor->priority;
    supervisor->core = scheduling_main_core(component);
    supervisor->priority = component->template->priority;
    supervisor->payer = component->template->budget ? component : NULL;
    supervisor->has_news = true;
    supervisor->has_nic |= component_has(component, PLAN_GRANTS_NIC);
    component->supervisor = supervisor;
    console_assign(component->first_thread, component->template->thread_limit, number, thread);
    console_assign(thread, 1, number, thread);
}

/* The one for its core and priority, or else a new one. */
static struct supervisor *find_shared(const struct component *component)
{
    struct supervisor *each = supervisors;

    while (each->priority && (each->core != scheduling_main_core(component) ||
                              each->priority != component->template->priority))
        each++;
    return each;
}

/* The shared ones first, so that the search for one passes no others. */
void supervisors_assign(void)
{
    FOR_EACH_COMPONENT (component, SCHEDULER_ID + 1) {
        if (!component->template->budget)
            assign(component, find_shared(component));
    }
    FOR_EACH_COMPONENT (component, SCHEDULER_ID + 1) {
        if (component->template->budget)
            assign(component, &supervisors[supervisor_count]);
    }
}

uint64_t supervisors_pages(void)
{
    return supervisor_count * stacks_pages(&components[CONSTRUCTOR_ID], STACK_PAGES);
}

long supervisors_start(void)
{
    struct component *self = &components[CONSTRUCTOR_ID];

    TRY(stacks_reserve(self, janus_self.ids.threads - supervisor_count, supervisor_count));
    sched_admin_component_add(CONSTRUCTOR_IDENTITY, SCHED_HIGHEST_PRIORITY, 0, 0);
    for (const struct supervisor *each = supervisors; each->priority; each++) {
        if (threads_start_own(thread_of(each), STACK_PAGES, each->core) < 0)
            return KERNEL_OUT_OF_MEMORY;
        sched_set_priority(thread_of(each), each->priority);
    }
    return 0;
}
