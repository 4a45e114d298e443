#include "kernel/invocation.h"

#include "kernel/abi/errors.h"
#include "kernel/console.h"
#include "kernel/cores.h"
#include "kernel/memory/system_domain.h"
#include "kernel/syscall.h"

static struct endpoint fault_handler;

static void set_top(struct core *core, struct dcb *dcb, uint32_t depth, struct component *component)
{
    dcb->top = depth * sizeof(struct frame);
    core->depth = depth;
    core->component = component;
}

/* The four argument registers pass through. The new frame is the floor: no gate can pop it. */
static void enter_server(struct core *core, struct registers *registers, uint64_t caller,
                         struct component *server, uint64_t function)
{
    struct thread *thread = core->thread;
    struct dcb *dcb = thread->dcb;
    uint32_t depth = core->depth + 1;
    struct kernel_frame *call = thread->calls + depth;

    call->ip = registers->rip;
    call->sp = registers->rsp;
    call->page_table = thread->page_table;
    call->floor = thread->floor;
    dcb->frames[depth].component = server->identity;
    thread_set_floor(thread, depth, server->page_table);
    registers_cross(registers, server->entry, component_stack(server, thread->id));
    registers->r12 = caller;
    registers->r15 = function;
    set_top(core, dcb, depth, server);
}

/* Pops the top frame, whichever path pushed it. The three result registers pass through. */
static void leave_server(struct core *core, struct registers *registers)
{
    struct thread *thread = core->thread;
    struct dcb *dcb = thread->dcb;
    uint32_t depth = core->depth;
    const struct frame *caller = &dcb->frames[depth - 1];

    if (depth == thread->floor) {
        const struct kernel_frame *call = &thread->calls[depth];

        thread_set_floor(thread, call->floor, call->page_table);
        registers_cross(registers, call->ip, call->sp);
    } else {
        registers_cross(registers, gates_page.resume_caller, caller->sp);
    }
    registers->r9 = 0;
    set_top(core, dcb, depth - 1, component_alive(caller->component));
}

static void set_error(struct registers *registers, long error)
{
    registers->rdi = error;
    registers->rsi = 0;
    registers->r8 = 0;
}

static void refuse_call(struct registers *registers, long error)
{
    /* A gate that handed the call over has left addresses of its own in the registers. */
    registers_reset(registers, registers->rip, registers->rsp);
    set_error(registers, error);
}

void invocation_call(struct core *core, struct registers *registers)
{
    const struct capability *capability =
        capability_find(core->component->table, registers->r10, CAPABILITY_ENDPOINT);
    struct component *server = capability ? component_alive(capability->endpoint.server) : NULL;

    if (!capability)
        refuse_call(registers, JANUS_REVOKED);
    else if (!server)
        refuse_call(registers, JANUS_SERVER_DIED);
    else if (core->depth >= server->depth_limit)
        refuse_call(registers, JANUS_TOO_DEEP);
    else
        enter_server(core, registers, core->component->identity, server,
                     capability->endpoint.function);
}

bool invocation_return(struct core *core, struct registers *registers)
{
    const struct thread *thread = core->thread;

    /* A gate call comes back this way only if its caller has stopped. */
    if (core->depth == 0 || (core->depth != thread->floor &&
                             component_alive(thread->dcb->frames[core->depth - 1].component)))
        return false;
    leave_server(core, registers);
    return true;
}

long sys_core_set_fault_handler(const struct request *request)
{
    struct capability *handler = request_capability(request, 1, CAPABILITY_ENDPOINT);

    if (!handler)
        return KERNEL_BAD_CAPABILITY;
    fault_handler = handler->endpoint;
    return 0;
}

__attribute__((cold, noinline)) void invocation_fault(struct core *core,
                                                      struct registers *registers,
                                                      enum fault_cause cause, uint64_t error,
                                                      uint64_t address)
{
    struct component *handler = component_alive(fault_handler.server);
    uint64_t culprit = core->component->identity;

    core->counters[COUNTER_FAULTS]++;
    if (!handler || handler == core->component)
        panic_at("the constructor has faulted", cause, registers->rip, address);

    component_stop(core->component);
    cores_ask_to_settle(core);
    if (core->depth + 1 >= FRAME_COUNT) {
        core->component = NULL;
        return;
    }
    registers->rdi = cause | (uint8_t)error << FAULT_ERROR_SHIFT | registers->rsp << FAULT_SP_SHIFT;
    registers->rsi = address;
    registers->r8 = registers->rip;
    registers->r9 = registers->rbp;
    /* The culprit did not leave through its stubs, which would have wiped its x87 and FS state. */
    context_wipe();
    enter_server(core, registers, culprit, handler, fault_handler.function);
}

__attribute__((cold, noinline)) void invocation_unwind(struct core *core,
                                                       struct registers *registers)
{
    if (core->depth == 0) {
        core_end_thread(core, registers);
        return;
    }
    context_wipe();
    leave_server(core, registers);
    set_error(registers, JANUS_SERVER_DIED);
}
