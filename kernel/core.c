/* What a core offers its scheduler: events, a one-shot timer, a way to idle and to wake others. */
#include "kernel/core.h"

#include "kernel/console.h"
#include "kernel/cores.h"
#include "kernel/memory/page_table.h"
#include "kernel/sync.h"
#include "kernel/syscall.h"
#include "kernel/x86/apic.h"

_Static_assert(sizeof(struct core) <= PAGE_BYTES, "a core's state has one page");
_Static_assert(MAX_CORES * sizeof(struct events) <= PAGE_BYTES, "all events fit in one frame");

static void enter_scheduler(struct core *core, struct registers *registers)
{
    core->events->busy = 1;
    if (!thread_resume(core, registers, core->scheduler_thread))
        panic("the scheduler's thread cannot run");
}

void core_interrupt(struct core *core, struct registers *registers, unsigned line)
{
    if (!core->events)
        return;
    core->events->pending |= 1ULL << line;
    uint32_t busy = core->events->busy;
    if (!registers_from_user(registers) || busy == 1 || busy == busy_until_switch(core->thread->id))
        return;
    thread_preempt(core, registers);
    enter_scheduler(core, registers);
}

void core_end_thread(struct core *core, struct registers *registers)
{
    if (!core->events)
        panic("the boot thread has ended");
    thread_preempt(core, registers);
    core->thread->state = THREAD_ENDED;
    core->events->pending |= 1ULL << LINE_THREAD_ENDED;
    enter_scheduler(core, registers);
}

long sys_core_set_scheduler(const struct request *request)
{
    struct capability *thread = request_capability(request, 1, CAPABILITY_THREAD);

    if (!thread)
        return KERNEL_BAD_CAPABILITY;
    struct core *core = thread->thread->core;
    struct component *scheduler = component_alive(thread->thread->home);
    if (!scheduler)
        return KERNEL_BAD_ARGUMENT;
    if (core->scheduler)
        return KERNEL_IN_USE;
    long frame = page_table_find_ram(request, 2, PAGE_WRITABLE);
    if (frame < 0)
        return frame;

    struct events *all = physical_to_kernel(frame & PAGE_ADDRESS);
    memory_hold(frame);
    all[core->cpu.number].busy = 1;
    core->scheduler = scheduler;
    core->scheduler_thread = thread->thread;
    core->scb->scheduler = scheduler->identity;
    core->events = &all[core->cpu.number];
    return 0;
}

void core_await_scheduler(struct core *core, struct registers *registers)
{
    while (!core->events || !core->events->pending)
        core_idle(core);
    enter_scheduler(core, registers);
}

void core_start_scheduler(struct core *core, struct registers *registers)
{
    if (!capability_find(core->component->table, registers->rdi, CAPABILITY_CORE) ||
        !core->events) {
        registers->rax = KERNEL_BAD_CAPABILITY;
        return;
    }
    registers->rax = 0;
    thread_preempt(core, registers);
    enter_scheduler(core, registers);
}

long sys_core_halt(const struct request *request)
{
    const uint64_t *words = request->arguments;

    halt(words[1], (struct farewell){words[2], {words[3], words[4], words[5]}});
}

long sys_timer_set(const struct request *request)
{
    apic_set_timer(request->arguments[1]);
    return 0;
}

long sys_timer_idle(const struct request *request)
{
    const struct events *events = request->core->events;

    if (!events)
        return KERNEL_BAD_CAPABILITY;
    if (!events->pending)
        core_idle(request->core);
    sync_component(request->core);
    return 0;
}

long sys_timer_notify(const struct request *request)
{
    uint64_t number = request->arguments[1];

    if (number >= core_count)
        return KERNEL_BAD_ARGUMENT;
    apic_interrupt_core(cores[number]->apic_id, VECTOR_FIRST_LINE + LINE_NOTIFIED);
    return 0;
}

long sys_counter_read(const struct request *request)
{
    uint64_t counter = request->arguments[1];

    return counter < COUNTER_COUNT ? (long)request->core->counters[counter] : KERNEL_BAD_ARGUMENT;
}
