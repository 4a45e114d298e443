/*
 * Runs pthreads on workers, which are threads from the constructor. When its pthread ends, a worker
 * goes back to its own small stack and waits there for the next one.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"
#include "workers.h"

#pragma weak janus_restart_cpu_clock

/* The first thread and the pthreads that have not ended. */
static atomic_uint running = 1;
static atomic_uint lives;

void janus_discount_thread(void)
{
    atomic_fetch_sub(&running, 1);
}

static void announce_end(volatile int *cleared)
{
    if (cleared) {
        a_store(cleared, 0);
        janus_linux_futex(cleared, FUTEX_WAKE, 1, 0);
        /* With musl it is the lock on the list of threads. */
        janus_wake_contender(cleared, false);
    }
}

static _Noreturn void run(const struct thread_job *job)
{
    janus_set_thread_pointer(job->thread_pointer);
    janus_set_float_environment(job->environment);
    own_upcall()->is_held = 0; /* its last pthread ended in a hold */
    if (!job->stack)
        job->function(job->argument);
    __asm__ volatile("mov %[stack], %%rsp\n"
                     "xor %%ebp, %%ebp\n"
                     "call *%[function]\n"
                     "call janus_linux_exit_thread"
                     :
                     : [stack] "S"((uintptr_t)job->stack & -16), [function] "a"(job->function),
                       "D"(job->argument)
                     : "memory");
    __builtin_unreachable();
}

/* The worker is idle before its end is announced, so that a create after a join finds it. */
static void retire(struct thread_state *self)
{
    volatile int *cleared = self->cleared_at_exit;

    if (self->dead_stack)
        __munmap(self->dead_stack, self->dead_stack_bytes);
    self->dead_stack = NULL;
    if (janus_restart_cpu_clock)
        janus_restart_cpu_clock();

    self->has_chosen_core = false;
    janus_lock(&self->retiring);
    janus_offer_worker(self);
    announce_end(cleared);
    janus_unlock(&self->retiring);
}

_Noreturn void janus_libc_start_thread(void)
{
    jmp_buf home;

    own_state()->home = &home;
    if (setjmp(home))
        retire(own_state());
    while (!atomic_exchange(&own_state()->has_job, false))
        sched_block(JANUS_FOREVER);
    run(&own_state()->job);
}

static void stop_taking_signals(struct thread_state *self)
{
    self->signals.blocked = UINT64_MAX;
    self->signals.takes_shared = false;
    self->signals.other_stack_bytes = 0;
    self->is_alive = false;
    if (janus_drop_signals)
        janus_drop_signals();
}

__attribute__((used)) _Noreturn void janus_linux_exit_thread(void)
{
    struct thread_state *self = own_state();

    janus_hold_signals();
    if (!self->home && self != janus_first_thread())
        janus_fail("a server function tried to end its caller's thread");
    stop_taking_signals(self);
    janus_leave_ceilings(self->ceilings);
    /* Only a server gets to 0: elsewhere musl turns the last pthread_exit into exit. */
    if (atomic_fetch_sub(&running, 1) == 1) {
        janus_flush_if_safe();
        system_main_ended();
    }
    if (self->home)
        longjmp(*self->home, 1);
    announce_end(self->cleared_at_exit);
    for (;;)
        sched_block(JANUS_FOREVER);
}

void __unmapself(void *base, size_t bytes)
{
    own_state()->dead_stack = base;
    own_state()->dead_stack_bytes = bytes;
    janus_linux_exit_thread();
}

long janus_create_threads_on(uint32_t core)
{
    if (core >= MAX_CORES || !(janus_self.cores >> core & 1))
        return -EINVAL;
    own_state()->has_chosen_core = true;
    own_state()->chosen_core = core;
    return 0;
}

/* A caller's thread may be on a core that is not this component's. */
static uint32_t core_for_new_thread(void)
{
    uint32_t core = own_state()->has_chosen_core ? own_state()->chosen_core : janus_active_core();

    return janus_self.cores >> core & 1 ? core : (uint32_t)__builtin_ctzll(janus_self.cores);
}

/* Idle workers of other cores count against the limit, and more can turn up during a trim. */
static struct thread_state *find_worker(void)
{
    const uint32_t core = core_for_new_thread();
    struct thread_state *worker = janus_find_worker(core);

    for (bool has_ended_any = true; !worker && has_ended_any; worker = janus_find_worker(core))
        has_ended_any = janus_trim();
    return worker;
}

static int start_job(const struct thread_job *job, int *tid, volatile int *cleared_at_exit)
{
    struct thread_state *worker = find_worker();

    if (!worker)
        return -EAGAIN;
    uint32_t thread = worker->thread;

    janus_pass_on_priority(thread);
    *tid = (int)thread;
    worker->job = *job;
    worker->cleared_at_exit = cleared_at_exit;
    worker->name = own_state()->name;
    worker->life = ++lives;
    worker->signals.takes_shared = true;
    worker->is_alive = true;
    atomic_fetch_add(&running, 1);
    atomic_store(&worker->has_job, true);
    sched_wake(thread);
    return (int)thread;
}

uint32_t janus_start_service_thread(int (*function)(void *))
{
    struct thread_state *worker = janus_find_worker(core_for_new_thread());

    if (!worker)
        return 0;
    sched_set_deadline(worker->thread, JANUS_FOREVER);
    sched_wait_set_policy(worker->thread, janus_linux_priority_limit(SCHED_RR, true),
                          SCHED_POLICY_GOES_FIRST);
    worker->job = (struct thread_job){function, .environment = janus_float_environment()};
    atomic_store(&worker->has_job, true);
    sched_wake(worker->thread);
    return worker->thread;
}

/* Only as pthread_create calls it: there are no processes to make. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
    const int needed =
        CLONE_VM | CLONE_THREAD | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    struct thread_job job = {function, argument, stack, .environment = janus_float_environment()};
    va_list rest;

    if ((flags & needed) != needed)
        return -ENOSYS;
    va_start(rest, argument);
    int *tid = va_arg(rest, int *);
    job.thread_pointer = (uintptr_t)va_arg(rest, void *);
    volatile int *cleared_at_exit = va_arg(rest, volatile int *);
    va_end(rest);

    return start_job(&job, tid, cleared_at_exit);
}
