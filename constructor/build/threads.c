#include "constructor/build/threads.h"

#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>
#include <interfaces/system.h>

#include "constructor/build/loader.h"
#include "constructor/build/scheduling.h"
#include "constructor/memory/mappings.h"
#include "constructor/memory/stacks.h"
#include "constructor/state/reach.h"
#include "constructor/state/try.h"

enum {
    /* libc soon moves a thread that it asked for to a stack of its own. */
    FIRST_STEPS_STACK_PAGES = 4,
};

/* In nanoseconds: between looks at a thread that is to end. */
enum {
    SHORTEST_WAIT = 20000,
    LONGEST_WAIT = 10000000,
};

static struct thread {
    uint16_t home;
    uint16_t next_free;
    uint8_t core;
    bool stays_on_core; /* the scheduler keeps its component's share of that core under this id */
    bool exists;
    bool is_dismissed;
} * JANUS_BY_THREAD(threads);

static long make_thread_as(uint32_t id, const struct component *home, uint64_t stack_pages,
                           uint32_t core)
{
    if (!stacks_map(home, id, stack_pages))
        return -ENOMEM;
    threads[id].home = component_id(home);
    lock_pause();
    if (kernel_call(SYS_THREAD_CREATE, pool_slot(home), SLOTS_THREADS + id, id,
                    component_slot(home), home->base + home->program->shape.start, core) < 0) {
        /* It has stopped meanwhile. */
        stacks_unmap(home, id);
        return -ESRCH;
    }
    threads[id].core = core;
    threads[id].exists = true;
    components[component_id(home)].living_threads++;
    threads[id].is_dismissed = false;
    return 0;
}

static long make_thread(struct component *home, uint64_t stack_pages, uint32_t core)
{
    struct instance *instance = &home->instance;
    uint16_t *free = &instance->free_thread;

    while (*free && threads[*free].stays_on_core && threads[*free].core != core)
        free = &threads[*free].next_free;
    const uint32_t id = *free ? *free : home->first_thread + instance->thread_count;

    if (id == home->first_thread + home->template->thread_limit)
        return -EAGAIN;
    TRY(make_thread_as(id, home, stack_pages, core));
    threads[id].stays_on_core =
        (*free && threads[id].stays_on_core) || !(instance->cores_used >> core & 1);
    instance->cores_used |= 1ULL << core;
    if (*free)
        *free = threads[id].next_free;
    else
        instance->thread_count++;
    return id;
}

static long give_to_scheduler(uint32_t id)
{
    return loader_grant(&components[SCHEDULER_ID], THREAD_SLOTS + id, SLOTS_THREADS + id);
}

static long take_from_scheduler(uint32_t id)
{
    return kernel_call(SYS_CAPABILITY_DELETE, table_slot(&components[SCHEDULER_ID]),
                       THREAD_SLOTS + id);
}

long threads_start(struct component *home, uint64_t stack_pages, uint32_t core)
{
    long id = make_thread(home, stack_pages, core);

    TRY(id);
    give_to_scheduler(id);
    TRY(sched_admin_thread_add(id, component_id(home), core));
    return id;
}

long threads_start_own(uint32_t id, uint64_t stack_pages, uint32_t core)
{
    TRY(make_thread_as(id, &components[CONSTRUCTOR_ID], stack_pages, core));
    give_to_scheduler(id);
    return sched_admin_thread_add(id, CONSTRUCTOR_ID, core);
}

long threads_start_scheduler(void)
{
    struct component *scheduler = &components[SCHEDULER_ID];

    TRY(memory_map_zeros((struct pages){scheduler, DEVICE_AREA, 1}, scheduler));
    TRY(stacks_map_for_boot_thread());
    for (uint32_t core = 0; core < scheduling_core_count(); core++) {
        long id = make_thread(scheduler, scheduler->template->stack_pages, core);

        if (id < 0)
            return KERNEL_OUT_OF_MEMORY;
        TRY(kernel_call(SYS_CORE_SET_SCHEDULER, BOOT_SLOT_CORE, SLOTS_THREADS + id,
                        scheduler->page_table, scheduler->base + DEVICE_AREA));
        TRY(give_to_scheduler(id));
    }
    TRY(give_to_scheduler(BOOT_THREAD_ID));
    TRY(loader_grant(scheduler, SLOT_TIMER, BOOT_SLOT_TIMER));
    return kernel_call(SYS_CORE_START_SCHEDULER, BOOT_SLOT_CORE);
}

static long grant(uint32_t id)
{
    /* It may have been destroyed just now. */
    return give_to_scheduler(id) < 0 ? -ESRCH : sched_admin_thread_granted(id);
}

static long revoke(uint32_t id)
{
    TRY(sched_admin_thread_revoke(id));
    return take_from_scheduler(id);
}

uint32_t threads_id_limit(void)
{
    const struct component *last = &components[plan->component_count];

    return last->first_thread + last->template->thread_limit;
}

const struct component *threads_home(uint32_t thread)
{
    return &components[thread < janus_self.ids.threads && threads[thread].home
                           ? threads[thread].home
                           : CONSTRUCTOR_ID];
}

long threads_set_granted(uint32_t thread, bool is_granted)
{
    const struct component *home = threads_home(thread);

    if (component_id(home) <= SCHEDULER_ID || !threads[thread].exists)
        return -ESRCH;
    return is_granted ? grant(thread) : revoke(thread);
}

bool threads_calls_for(uint32_t thread, const struct component *component)
{
    return kernel_call(SYS_THREAD_CALLS_FOR, SLOTS_THREADS + thread, component->instance.identity) >
           0;
}

/* Ends the waits of those of one home's threads that are calling for it. True if there are any. */
static bool interrupt_threads(const struct component *home, const struct component *stopped)
{
    bool found = false;

    lock_pause();
    for (uint32_t i = 0; i < home->instance.thread_count; i++) {
        uint32_t id = home->first_thread + i;

        if (threads_calls_for(id, stopped)) {
            sched_admin_thread_interrupt(id, stopped->instance.identity);
            found = true;
        }
        lock_pause();
    }
    return found;
}

/* Its clients' threads can be in one of its servers, on its behalf. */
static bool interrupt_visitors(const struct component *component)
{
    bool found = false;

    FOR_EACH_VISITOR (home, component)
        found |= interrupt_threads(home, component);
    return found;
}

/* False if it has yet to end. */
static bool destroy(const struct component *home, uint32_t id)
{
    if (sched_admin_thread_remove(id) < 0)
        return false;
    /* The scheduler is trusted only for time, so the kernel has the last word. */
    take_from_scheduler(id);
    if (kernel_call(SYS_THREAD_DESTROY, SLOTS_THREADS + id) < 0)
        return false;
    threads[id].exists = false;
    components[component_id(home)].living_threads--;
    stacks_unmap(home, id);
    return true;
}

bool threads_recall(struct component *component)
{
    uint32_t *count = &component->instance.thread_count;

    /* Counted until the end, so that a server that restarts in a pause wipes what is mapped. */
    for (; *count; --*count) {
        const uint32_t id = component->first_thread + *count - 1;

        /* Another of its threads may be amid destroying this one. */
        if (!threads[id].exists)
            stacks_unmap(component, id);
        else if (!destroy(component, id))
            break;
        lock_pause();
    }
    /* Only running ends a thread, so a revoked one is given back. */
    for (uint32_t id = component->first_thread; id < component->first_thread + *count; id++) {
        if (grant(id) >= 0)
            sched_admin_thread_interrupt(id, component->instance.identity);
        lock_pause();
    }
    bool has_visitors = interrupt_visitors(component);
    return !has_visitors && *count == 0;
}

long serve_system_thread_create(uint32_t core, uint32_t *thread)
{
    if (core >= MAX_CORES || !(scheduling_cores(calling_component()) >> core & 1))
        return -EINVAL;
    struct component *caller = lock_pool_of_caller();
    long id =
        caller ? unlock_pool_with(threads_start(caller, FIRST_STEPS_STACK_PAGES, core)) : -ESRCH;

    TRY(id);
    *thread = id;
    return 0;
}

static long dismiss(const struct component *caller, uint32_t id)
{
    if (threads_home(id) != caller || !threads[id].exists)
        return -ESRCH;
    if (id == janus_thread())
        return -EDEADLK;
    threads[id].is_dismissed = true;
    kernel_call(SYS_THREAD_DISMISS, SLOTS_THREADS + id, BOOT_SLOT_CORE);
    TRY(sched_admin_thread_interrupt(id, caller->instance.identity));
    /* If it served rendezvous, nobody else will take the callers that are queued. */
    while (sched_admin_rendezvous_dismiss(component_id(caller), 0) > 0)
        lock_pause();
    return 0;
}

/* -EBUSY while it has yet to end. Another caller may have been first, and the id be in use again.
 */
static long collect(struct component *caller, uint32_t id)
{
    if (!threads[id].exists || !threads[id].is_dismissed)
        return 0;
    if (!destroy(caller, id))
        return -EBUSY;
    threads[id].next_free = caller->instance.free_thread;
    caller->instance.free_thread = id;
    return 0;
}

long serve_system_thread_destroy(uint32_t thread)
{
    struct component *caller = lock_for_caller();

    TRY(caller ? unlock_with(dismiss(caller, thread)) : -ESRCH);
    for (uint64_t wait = SHORTEST_WAIT;; wait += wait < LONGEST_WAIT ? wait : 0) {
        caller = lock_pool_of_caller();
        const long status = caller ? unlock_pool_with(collect(caller, thread)) : -ESRCH;

        if (status != -EBUSY)
            return status;
        if (threads[janus_thread()].is_dismissed)
            return -EINTR;
        sched_block(janus_now() + wait);
    }
}
