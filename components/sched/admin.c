/* Start-up, and the interface that only the constructor holds a capability to. */
#include <errno.h>
#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>

#include "core.h"

enum {
    DEFAULT_QUANTUM_MICROSECONDS = 10000,
};

_Static_assert(SCHED_HIGHEST_PRIORITY + 1 < PRIORITY_COUNT, "the boot thread outranks all others");

static struct core boot_core;

static void add_thread(struct core *core, uint32_t id, uint32_t priority)
{
    threads[id] = (struct thread){
        .runnable.priority = priority, .own_priority = priority, .id = id, .core = core};
    core_make_ready(&threads[id], 0);
}

long serve_sched_admin_thread_add(uint32_t id, uint32_t priority)
{
    if (id >= MAX_THREADS || threads[id].core || priority > SCHED_HIGHEST_PRIORITY)
        return -EINVAL;
    struct thread *self = core_enter();

    add_thread(self->core, id, priority);
    core_leave(self);
    return 0;
}

long serve_sched_admin_thread_remove(uint32_t id)
{
    if (id >= MAX_THREADS)
        return -EINVAL;
    struct thread *self = core_enter();
    bool has_ended = threads[id].state == THREAD_ENDED;

    if (has_ended)
        threads[id] = (struct thread){0};
    core_leave(self);
    return has_ended ? 0 : -EBUSY;
}

long serve_sched_admin_thread_interrupt(uint32_t id, uint64_t component)
{
    if (id >= MAX_THREADS)
        return -EINVAL;
    struct thread *self = core_enter();

    if (threads[id].state == THREAD_BLOCKED)
        core_make_ready(&threads[id], -EINTR);
    else
        threads[id].interrupted_for = component;
    core_leave(self);
    return 0;
}

long serve_sched_admin_thread_granted(uint32_t id)
{
    if (id >= MAX_THREADS)
        return -EINVAL;
    struct thread *self = core_enter();

    if (threads[id].state == THREAD_WITHHELD)
        core_make_ready(&threads[id], threads[id].result);
    core_leave(self);
    return 0;
}

long serve_sched_admin_thread_boost(uint32_t id, bool is_on)
{
    if (id >= MAX_THREADS)
        return -EINVAL;
    struct thread *self = core_enter();
    struct thread *thread = &threads[id];
    uint32_t priority = is_on ? self->runnable.priority : thread->own_priority;

    if (is_on ? priority > thread->runnable.priority : priority != thread->runnable.priority) {
        if (thread->state == THREAD_READY)
            policy_remove(&thread->core->queue, &thread->runnable);
        thread->runnable.priority = priority;
        if (thread->state == THREAD_READY)
            core_make_ready(thread, thread->result);
    }
    core_leave(self);
    return 0;
}

long serve_sched_admin_interrupt_grant(uint32_t line, uint64_t component)
{
    if (line < LINE_FIRST_DEVICE || line >= LINE_COUNT)
        return -EINVAL;
    struct thread *self = core_enter();

    self->core->lines[line].owner = component;
    core_leave(self);
    return 0;
}

/* What follows `prefix` in `text`, or NULL if it starts otherwise. */
static const char *after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++) {
        if (*text != *prefix)
            return NULL;
    }
    return text;
}

/* The param quantum_us, which the composer has checked. */
static uint64_t quantum_microseconds(void)
{
    const char *params = janus_self.params;

    for (uint32_t i = 0; i < janus_self.params_bytes; i++) {
        const char *digit = i == 0 || !params[i - 1] ? after(&params[i], "quantum_us=") : NULL;
        uint64_t value = 0;

        for (; digit && *digit; digit++)
            value = value * 10 + (uint64_t)(*digit - '0');
        if (digit)
            return value;
    }
    return DEFAULT_QUANTUM_MICROSECONDS;
}

void janus_libc_start(void)
{
    core_init(&boot_core, 0, quantum_microseconds() * 1000);
    add_thread(&boot_core, BOOT_THREAD_ID, SCHED_HIGHEST_PRIORITY + 1);
    core_run(&boot_core);
}
