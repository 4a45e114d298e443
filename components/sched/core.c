#include "core.h"

#include <errno.h>
#include <janus.h>

#include "kernel/abi/syscall.h"

struct thread threads[MAX_THREADS];

void janus_dispatch_kernel(void);

/* The dispatch gate, or the kernel where there are no gates. */
static uintptr_t dispatch_path;

/* 0 once some thread has switched back to the caller; otherwise it has not switched. */
static inline long dispatch(uint64_t thread)
{
    __asm__ volatile("push %%rbp; lea 1f(%%rip), %%rsi; jmp *%1; 1: pop %%rbp"
                     : "+D"(thread)
                     : "m"(dispatch_path)
                     : "rax", "rbx", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "r12", "r13",
                       "r14", "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                       "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "cc",
                       "memory");
    return (long)thread;
}

/* A timer that is no longer needed is left to fire, which is cheaper than a system call now. */
static void ensure_timer(struct core *core, uint64_t deadline)
{
    if (deadline < core->timer) {
        core->timer = deadline;
        kernel_call(SYS_TIMER_SET, SLOT_TIMER, janus_ticks_at(deadline));
    }
}

void core_make_ready(struct thread *thread, int32_t result)
{
    struct core *core = thread->core;

    thread->state = THREAD_READY;
    thread->result = result;
    timeouts_remove(&core->timeouts, &thread->timeout);
    policy_add(&core->queue, &thread->runnable);
    if (core->next_tick == JANUS_FOREVER && policy_wants_ticks(&core->queue)) {
        core->next_tick = janus_now() + core->quantum;
        ensure_timer(core, core->next_tick);
    }
}

/* For the thread that was to run, and cannot. */
static __attribute__((noinline)) void set_aside(struct core *core, enum thread_state state)
{
    if (core->running == core->own_thread)
        janus_abort();
    policy_remove(&core->queue, &core->running->runnable);
    core->running->state = state;
}

static void handle_timer(struct core *core)
{
    uint64_t now = janus_now();
    struct timeout *first;

    /* Nothing is earlier than this, so the timer is set only once, below. */
    core->timer = 0;
    if (now >= core->next_tick) {
        policy_tick(&core->queue);
        core->next_tick = policy_wants_ticks(&core->queue) ? now + core->quantum : JANUS_FOREVER;
    }
    while ((first = timeouts_first(&core->timeouts)) && first->deadline <= now)
        core_make_ready((struct thread *)((char *)first - offsetof(struct thread, timeout)),
                        -ETIMEDOUT);
    core->timer = JANUS_FOREVER;
    ensure_timer(core,
                 first && first->deadline < core->next_tick ? first->deadline : core->next_tick);
}

static __attribute__((noinline)) void handle_events(struct core *core)
{
    uint64_t pending = __atomic_exchange_n(&core->events->pending, 0, __ATOMIC_RELAXED);

    if (pending & 1 << LINE_THREAD_ENDED)
        set_aside(core, THREAD_ENDED);
    if (pending & 1 << LINE_TIMER)
        handle_timer(core);
    for (pending &= -1ULL << LINE_FIRST_DEVICE; pending; pending &= pending - 1) {
        struct line *line = &core->lines[__builtin_ctzll(pending)];

        line->fired = true;
        if (line->waiter && line->waiter->state == THREAD_BLOCKED)
            core_make_ready(line->waiter, 0);
    }
}

/* Returns when `self` is the thread that should run. */
static inline void schedule(struct thread *self)
{
    for (;;) {
        struct core *core = self->core;

        if (core->events->pending)
            handle_events(core);
        struct thread *picked = (struct thread *)policy_pick(&core->queue);
        core->running = picked ? picked : core->own_thread;
        if (core->running == self)
            return;
        long status = dispatch(core->running->id);
        if (status == 0)
            return;
        if (status != DISPATCH_EVENTS_FIRST)
            set_aside(self->core, THREAD_WITHHELD);
    }
}

/* An interrupt after `busy` is cleared preempts us; one before it is seen here. */
static inline bool try_leave(struct events *events)
{
    atomic_signal_fence(memory_order_seq_cst);
    events->busy = 0;
    if (__builtin_expect(!events->pending, 1))
        return true;
    events->busy = 1;
    atomic_signal_fence(memory_order_seq_cst);
    return false;
}

void core_leave(struct thread *self)
{
    do
        schedule(self);
    while (!try_leave(self->core->events));
}

long core_block(struct thread *self, uint64_t deadline)
{
    struct core *core = self->core;

    if (deadline != JANUS_FOREVER) {
        if (deadline <= janus_now())
            return -ETIMEDOUT;
        self->timeout.deadline = deadline;
        timeouts_add(&core->timeouts, &self->timeout);
        ensure_timer(core, deadline);
    }
    self->state = THREAD_BLOCKED;
    policy_remove(&core->queue, &self->runnable);
    schedule(self);
    return self->result;
}

void core_init(struct core *core, uint32_t number, uint64_t quantum)
{
    struct thread *self = &threads[janus_active_thread()];

    dispatch_path =
        janus_self.dispatch_gate ? janus_self.dispatch_gate : (uintptr_t)janus_dispatch_kernel;
    self->id = janus_active_thread();
    self->core = core;
    core->events = (struct events *)(janus_self.base + DEVICE_AREA) + number;
    core->own_thread = self;
    core->quantum = quantum;
    core->next_tick = core->timer = JANUS_FOREVER;
    core->events->busy = 1;
}

/* The kernel resumes this thread after an interrupt without asking the policy, so it asks again. */
void core_run(struct core *core)
{
    for (;;) {
        schedule(core->own_thread);
        if (!policy_pick(&core->queue))
            kernel_call(SYS_TIMER_IDLE, SLOT_TIMER);
    }
}
