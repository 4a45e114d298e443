#include "kernel/objects/thread.h"

#include "kernel/cores.h"
#include "kernel/memory/system_domain.h"
#include "kernel/sync.h"
#include "kernel/syscall.h"

_Static_assert(sizeof(struct thread) <= PAGE_BYTES, "a thread is retyped from one page");

struct thread *_Atomic *threads;

void threads_init(struct memory *memory)
{
    threads = memory_take_object(memory, pages_for(ids.threads * sizeof *threads));
}

struct thread *thread_make(struct memory *memory, struct core *core, uint32_t id,
                           const struct component *home, uint64_t ip)
{
    struct thread *thread = memory_take_object(memory, 1);

    thread->id = id;
    thread->state = THREAD_PREEMPTED;
    thread->core = core;
    thread->dcb = &dcbs[id];
    thread->home = thread->dcb->frames[0].component = home->identity;
    thread_set_floor(thread, 0, home->page_table);
    context_init(&thread->context, ip, component_stack(home, id));
    threads[id] = thread;
    return thread;
}

void thread_preempt(struct core *core, const struct registers *registers)
{
    context_save(&core->thread->context, registers);
    core->thread->state = THREAD_PREEMPTED;
}

bool thread_resume(struct core *core, struct registers *registers, struct thread *thread)
{
    uint64_t ip = thread->dcb->ip;

    if (thread->state == THREAD_PREEMPTED)
        context_load(&thread->context, registers);
    else if (thread->state == THREAD_LIVE && ip && is_user_address(ip))
        registers_reset(registers, ip, thread->dcb->sp);
    else
        return false;

    thread->state = THREAD_LIVE;
    thread->dcb->ip = 0;
    core->thread = thread;
    core->scb->thread = thread->id;
    sync_component(core);
    return true;
}

static long dispatch(struct core *core, struct registers *registers)
{
    struct dcb *previous = core->thread->dcb;
    uint64_t id = registers->rdi;
    uint64_t ip = registers->rsi;
    uint64_t sp = registers->rsp;

    if (core->component != core->scheduler || id >= ids.threads)
        return KERNEL_BAD_CAPABILITY;
    struct capability *capability =
        capability_find(core->component->table, THREAD_SLOTS + id, CAPABILITY_THREAD);
    if (!capability || capability->thread->core != core)
        return KERNEL_BAD_CAPABILITY;
    struct thread *next = capability->thread;
    if (next == core->thread)
        return 0;

    /* A preempted thread does not pass the scheduler's own look at the events on its way out. */
    bool leaves_scheduler = next->state == THREAD_PREEMPTED;
    if (leaves_scheduler && core->events->pending)
        return DISPATCH_EVENTS_FIRST;
    if (!thread_resume(core, registers, next))
        return KERNEL_BAD_ARGUMENT;
    if (leaves_scheduler)
        core->events->busy = 0;
    /* As the gate would leave it, so that the gate can switch back. */
    previous->ip = ip;
    previous->sp = sp;
    return 0;
}

void thread_dispatch(struct core *core, struct registers *registers)
{
    const struct thread *caller = core->thread;
    long status = dispatch(core, registers);

    if (core->thread == caller)
        registers->rdi = status;
}

long sys_thread_create(const struct request *request)
{
    uint64_t id = request->arguments[2];
    struct capability *home = request_capability(request, 3, CAPABILITY_COMPONENT);
    uint64_t ip = request->arguments[4];
    uint64_t core = request->arguments[5];
    struct retype retype;
    long error = retype_check(request, 1, &retype);

    if (error)
        return error;
    if (!home || !home->component->live_identity)
        return KERNEL_BAD_CAPABILITY;
    if (id == 0 || id >= ids.threads || !is_user_address(ip) || core >= core_count)
        return KERNEL_BAD_ARGUMENT;
    if (threads[id])
        return KERNEL_IN_USE;

    struct thread *thread = thread_make(retype.memory, cores[core], id, home->component, ip);
    *retype.to = (struct capability){.type = CAPABILITY_THREAD, .thread = thread};
    return 0;
}

long sys_thread_calls_for(const struct request *request)
{
    const struct thread *thread = request->subject->thread;
    const struct dcb *dcb = thread->dcb;
    uint32_t frames =
        *(const volatile uint32_t *)&dcb->top / sizeof(struct frame) + !!request->arguments[2];

    for (uint32_t depth = 0; depth < frames && depth < FRAME_COUNT; depth++) {
        uint64_t component = depth ? dcb->frames[depth].component : thread->home;

        if (component == request->arguments[1])
            return true;
    }
    return false;
}

long sys_thread_dismiss(const struct request *request)
{
    struct capability *capability = request_capability(request, 0, CAPABILITY_THREAD);

    if (!capability)
        return KERNEL_BAD_CAPABILITY;
    capability->thread->is_dismissed = true;
    return 0;
}

long sys_thread_destroy(const struct request *request)
{
    const struct thread *thread = request->subject->thread;

    if (thread->state != THREAD_ENDED || thread->dcb->core_tag)
        return KERNEL_IN_USE;

    threads[thread->id] = NULL;
    cores_settle(request->core);
    *thread->dcb = (struct dcb){0};
    request->subject->type = CAPABILITY_EMPTY;
    memory_release(thread->held_root);
    memory_release(kernel_to_physical(thread));
    return 0;
}
