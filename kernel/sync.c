#include "kernel/sync.h"

#include "kernel/invocation.h"
#include "kernel/memory/flat.h"
#include "kernel/memory/system_domain.h"
#include "kernel/upcall.h"
#include "kernel/x86/tlb.h"

/* With no frame left to return to, sync_exit ends the thread. */
static void abandon_thread(struct core *core)
{
    core->depth = 0;
    core->component = NULL;
}

void sync_component(struct core *core)
{
    const struct thread *thread = core->thread;
    uint32_t top = thread->dcb->top;
    uint32_t depth = top / sizeof(struct frame);

    if (top % sizeof(struct frame) || depth < thread->floor || depth >= FRAME_COUNT) {
        abandon_thread(core);
        return;
    }
    core->component = component_alive(thread->dcb->frames[depth].component);
    core->depth = depth;
}

/* For when the SCB lies: every live thread but the running one has left its ip in its DCB. */
static __attribute__((cold, noinline)) struct thread *find_running(const struct core *core)
{
    for (uint32_t id = 0; core->thread->dcb->ip && id < ids.threads; id++) {
        struct thread *thread = threads[id];

        if (thread && thread->core == core && thread->state == THREAD_LIVE && !thread->dcb->ip)
            return thread;
    }
    return core->thread;
}

void sync_entry(struct core *core)
{
    uint32_t id = core->scb->thread;

    if (id != core->thread->id) {
        struct thread *thread = id < ids.threads ? threads[id] : NULL;

        if (!thread || thread->core != core || thread->state != THREAD_LIVE ||
            thread->page_table != core->thread->page_table) {
            core->thread = find_running(core);
            abandon_thread(core);
            return;
        }
        core->thread = thread;
    }
    sync_component(core);
}

/* This changes only where the thread goes on, never its rights, so a jumper gains nothing. */
void sync_interrupted_gate(struct core *core, struct registers *registers)
{
    /* The dispatch gate writes the old thread's ip before its commit and clears the new one's
       after it. Either way the active thread must have none. */
    core->thread->dcb->ip = 0;

    for (int i = 0; i < GATE_COUNT; i++) {
        const struct gate_span *span = &gates_page.spans[i];

        /* A Linux program may have code of its own at these addresses. */
        if (registers->rip >= span->entry && registers->rip < span->left &&
            !flat_of(core->thread->page_table))
            registers->rip = registers->rip < span->committed ? span->entry : span->left;
    }
}

static void prepare_user(struct core *core)
{
    /* No PKRU value is ever saved or restored: it always follows from the top frame. */
    const uint32_t rights = core->component->rights;
    const uint64_t gs_base = core->scb_address + core->component->scb_offset;
    core->scb->rights = rights;
    tlb_switch(&core->cpu, core->thread->page_table);
    cpu_prepare_user(rights, gs_base);
}

/* It finishes the exit itself, so that the usual way keeps nothing across a call. */
static __attribute__((cold, noinline)) void find_component(struct core *core,
                                                           struct registers *registers)
{
    while (!core->component) {
        if (!upcall_interrupt(core, registers))
            invocation_unwind(core, registers);
    }
    prepare_user(core);
}

void sync_exit(struct core *core, struct registers *registers)
{
    if (core->component)
        prepare_user(core);
    else
        find_component(core, registers);
}
