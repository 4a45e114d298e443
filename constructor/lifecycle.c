#include "constructor/lifecycle.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/system.h>

#include "constructor/build/links.h"
#include "constructor/build/loader.h"
#include "constructor/build/scheduling.h"
#include "constructor/departures.h"
#include "constructor/memory/pool.h"
#include "constructor/memory/stacks.h"
#include "constructor/platform/console/console.h"
#include "constructor/platform/console/journal.h"
#include "constructor/platform/iommu/faults.h"
#include "constructor/platform/power.h"
#include "constructor/programs/programs.h"
#include "constructor/state/image.h"
#include "constructor/state/slots.h"
#include "constructor/stop_news.h"
#include "constructor/supervisor.h"
#include "kernel/abi/syscall.h"

enum {
    /* All are woken in one step, so further threads of a creator's look again and again. */
    MOST_WAITERS = 4,
    NANOSECONDS_BETWEEN_LOOKS = 1000000,
};

struct waiter {
    struct list_node node;
    uint32_t thread;
};

static uint32_t running_mains;

/* All that are on their way, and some that have arrived since. */
static struct list set_out;

/* The first failure, of a main or of a component that never became ready. */
static uint8_t system_status;

void lifecycle_halt(uint8_t status)
{
    iommu_faults_report_at_end();
    if (journal_lines_left())
        console_report("%lu of the console's lines have not been passed on", journal_lines_left());
    console_report("the system has ended with status %u", status);
    power_halt(status);
}

static _Noreturn void end_system(void)
{
    journal_linger();
    console_close();
    lifecycle_halt(system_status);
}

bool lifecycle_is_on_its_way(const struct component *component)
{
    return (component->state >= COMPONENT_LOADING && component->state <= COMPONENT_STARTING) ||
           component->instance.will_restart;
}

void lifecycle_end_if_settled(void)
{
    for (; !running_mains; lock_pause()) {
        if (!set_out.first)
            end_system();
        /* Whichever is on its way brings another look when it arrives. */
        if (lifecycle_is_on_its_way(CONTAINER_OF(set_out.first, struct component, set_out)))
            return;
        list_remove(set_out.first);
    }
}

/* What a created component does is its creator's affair, and has no say in the system's end. */
static bool has_counted_main(const struct component *component)
{
    return component->program->has_main && !component->template->creator;
}

static void end_main(struct component *component)
{
    if (component->main_is_running && --running_mains == 0)
        end_system();
    component->main_is_running = false;
}

static long block_unlocked(uint64_t deadline)
{
    unlock_with(0);
    long status = sched_block(deadline);
    lock_for_request();
    return status;
}

long lifecycle_await_change(const struct component *component, uint64_t deadline)
{
    struct component *awaited = &components[component_id(component)];
    struct waiter self = {.thread = janus_thread()};

    if (awaited->waiter_count >= MOST_WAITERS &&
        awaited->template->creator == component_id(calling_component())) {
        const uint64_t next_look = janus_now() + NANOSECONDS_BETWEEN_LOOKS;
        const long status = block_unlocked(next_look < deadline ? next_look : deadline);

        return status == -ETIMEDOUT && next_look < deadline ? 0 : status;
    }
    list_append(&awaited->waiters, &self.node);
    awaited->waiter_count++;
    const long status = block_unlocked(deadline);
    awaited->waiter_count--;
    list_remove(&self.node);
    return status;
}

static void announce_change(const struct component *component)
{
    for (const struct list_node *each = component->waiters.first; each; each = each->next)
        sched_wake(CONTAINER_OF(each, struct waiter, node)->thread);
}

static void set_gone(struct component *component)
{
    struct component *creator = &components[component->template->creator];

    component->state = COMPONENT_GONE;
    announce_change(component);
    if (component->template->creator && creator->state == COMPONENT_STOPPING)
        supervisor_wake(creator);
}

/* Whether the instance that it has, or is being given, is the new program's first. */
static bool is_on_trial(const struct component *component)
{
    return component->trial && !component->next_program;
}

/* Returns whether the earlier program was running. After an error that one is the next. */
static bool end_trial(struct component *component, long outcome)
{
    struct trial *trial = component->trial;

    if (outcome < 0) {
        const struct bound_program *untried = component->next_program;

        component->next_program = trial->earlier;
        trial->earlier = untried;
    }
    trial->outcome = outcome;
    component->trial = NULL;
    announce_change(component);
    return trial->earlier_was_running;
}

static void take_next_program(struct component *component)
{
    const struct bound_program *earlier = component->program;

    component->program = component->next_program;
    component->next_program = NULL;
    component->has_new_program = true;
    component->back_off = 0;
    program_release(earlier);
}

static long build(struct component *component, bool has_pool)
{
    if (component->next_program) {
        take_next_program(component);
        if (has_pool)
            pool_close(component);
        has_pool = false;
    }
    long status = has_pool ? 0 : loader_take_pool(component);

    if (status < 0)
        return status;
    if (component->instance.identity && component_has(component, PLAN_SERVES))
        stacks_wipe(component);
    status = loader_load(component);
    if (status < 0)
        pool_close(component);
    else if (components[SCHEDULER_ID].state == COMPONENT_READY)
        scheduling_announce(component);
    return status;
}

long lifecycle_load(struct component *component)
{
    bool has_pool = component->state == COMPONENT_RESTING;

    component->state = COMPONENT_LOADING;
    component->is_unwanted = false;
    list_append(&set_out, &component->set_out);
    job_lock(&component->pool_lock);
    long status = build(component, has_pool);
    while (status < 0 && component->trial &&
           (!is_on_trial(component) || end_trial(component, -ENOMEM)))
        status = build(component, false);
    janus_unlock(&component->pool_lock);
    if (status < 0) {
        set_gone(component);
        supervisor_wake(component); /* the system's end may have waited for this load */
        supervisors_tell_of(component);
        return status;
    }

    component->state = COMPONENT_LOADED;
    if (has_counted_main(component) && !component->main_is_running) {
        component->main_is_running = true;
        running_mains++;
    }
    if (component->is_unwanted || component->next_program)
        lifecycle_stop(component, 0, !component->is_unwanted);
    else
        supervisor_wake(component);
    return 0;
}

/* Whether it was built. If so, this thread holds its stop lock, and must follow up. */
static bool stop(struct component *component, uint8_t status, bool will_restart)
{
    struct instance *instance = &component->instance;
    const bool was_built = component_is_built(component);

    if (was_built) {
        /* Nobody holds it while the component is built, so this does not pause. */
        job_lock(&component->stop_lock);
        kernel_call(SYS_COMPONENT_STOP, component_slot(component));
        component->state = COMPONENT_STOPPING;
        instance->stopped_at = janus_now();
    }
    const struct trial *trial = component->trial;
    const bool fails_trial = is_on_trial(component) && (!trial->passes_at || status);

    if (fails_trial)
        will_restart = end_trial(component, trial->passes_at ? -EOWNERDEAD : -ECHILD);
    instance->status = status;
    instance->will_restart = will_restart;
    if (will_restart)
        list_append(&set_out, &component->set_out);
    /* A program that is not kept has no say in the system's status, nor in its clients' starts. */
    if (fails_trial) {
        instance->failed_to_start = !will_restart && trial->earlier_failed_to_start;
        return was_built;
    }
    instance->failed_to_start =
        status && !will_restart && !instance->was_ready && !component->template->creator;
    if (!will_restart && !system_status &&
        (component->main_is_running || instance->failed_to_start))
        system_status = status;
    return was_built;
}

/* Not left to its supervisor, since those who wait for it may be more urgent than it is. */
static void tell_of_stop(struct component *component)
{
    stop_news_tell_scheduler(component);
    departures_expect(component);
    stop_news_spread(component);
    janus_unlock(&component->stop_lock);
}

static void follow_up_stop(struct component *component, bool was_built)
{
    if (!component->instance.will_restart)
        end_main(component);
    supervisor_wake(component);
    if (was_built)
        tell_of_stop(component);
    supervisors_tell_of(component);
}

void lifecycle_stop(struct component *component, uint8_t status, bool will_restart)
{
    follow_up_stop(component, stop(component, status, will_restart));
}

void lifecycle_destroy(struct component *component)
{
    if (component->trial)
        end_trial(component, -ECANCELED);
    if (component->state == COMPONENT_LOADING)
        component->is_unwanted = true;
    else if (component_is_built(component) || component->instance.will_restart)
        lifecycle_stop(component, 0, false);
}

void lifecycle_restart(struct component *component)
{
    component->is_unwanted = false;
    if (component->state == COMPONENT_RESTING)
        component->instance.due = 0;
    if (component->state == COMPONENT_GONE)
        lifecycle_load(component);
    else if (component->state != COMPONENT_LOADING)
        lifecycle_stop(component, 0, true);
}

void lifecycle_expire_trial(struct component *component, long outcome)
{
    if (component->trial->passes_at)
        end_trial(component, 0);
    else if (end_trial(component, outcome))
        lifecycle_restart(component);
    else
        lifecycle_destroy(component);
}

void lifecycle_finish(struct component *component)
{
    pool_close(component);
    component->back_off = 0;
    set_gone(component);
}

long serve_system_ready(bool watches_clients)
{
    struct component *caller = lock_for_caller();

    if (!caller)
        return -ESRCH;
    if (caller->state != COMPONENT_STARTING)
        return unlock_with(-EALREADY);
    caller->state = COMPONENT_READY;
    caller->instance.was_ready = true;
    caller->instance.watches_clients = watches_clients;
    if (component_has(caller, PLAN_SERVES))
        links_reconnect(caller);
    caller->instance.was_reconnected = true;
    if (is_on_trial(caller) && caller->trial->probation && caller->program->has_main)
        caller->trial->passes_at = janus_now() + caller->trial->probation;
    else if (is_on_trial(caller))
        end_trial(caller, 0);
    if (!has_counted_main(caller))
        end_main(caller); /* an earlier program's */
    supervisors_tell_of(caller);
    announce_change(caller);
    lifecycle_end_if_settled();
    return unlock_with(0);
}

long serve_system_main_ended(void)
{
    struct component *caller = lock_for_caller();

    if (!caller)
        return -ESRCH;
    end_main(caller);
    return unlock_with(0);
}

/* The return finds the caller stopped, so the thread ends or goes back to an earlier caller. */
long serve_system_exit(int32_t status)
{
    /* A status has eight bits, but no failure may turn into a success. */
    uint8_t kept = status && !(uint8_t)status ? 1 : (uint8_t)status;
    struct component *caller = lock_for_caller();

    if (!caller)
        return -ESRCH;
    stop(caller, kept, false);
    if (kept)
        console_say("%s has ended with status %u", caller->name, kept);
    follow_up_stop(caller, true);
    return unlock_with(0);
}
