#include "kernel/syscall.h"

#include "kernel/cores.h"
#include "kernel/invocation.h"
#include "kernel/memory/mapping.h"
#include "kernel/sync.h"
#include "kernel/upcall.h"

static long sys_set_fs_base(const struct request *request)
{
    if (!is_user_address(request->arguments[0]))
        return KERNEL_BAD_ARGUMENT;
    cpu_set_fs_base(request->arguments[0]);
    return 0;
}

static const struct system_call_entry {
    system_call *handle;
    enum capability_type subject; /* what that argument must name, if anything */
    int argument;
} system_calls[SYS_END - SYS_FIRST] = {
    [SYS_SET_FS_BASE - SYS_FIRST] = {.handle = sys_set_fs_base},
    [SYS_UPCALLS_SET - SYS_FIRST] = {.handle = sys_upcalls_set},
    [SYS_MEMORY_CREATE - SYS_FIRST] = {sys_memory_create, CAPABILITY_MEMORY, 0},
    [SYS_MEMORY_GIVE - SYS_FIRST] = {sys_memory_give, CAPABILITY_MEMORY, 0},
    [SYS_MEMORY_FREE - SYS_FIRST] = {sys_memory_free, CAPABILITY_MEMORY, 0},
    [SYS_PAGE_TABLE_CREATE - SYS_FIRST] = {sys_page_table_create, CAPABILITY_MEMORY, 0},
    [SYS_PAGE_TABLE_EXTEND - SYS_FIRST] = {sys_page_table_extend, CAPABILITY_MEMORY, 0},
    [SYS_PAGE_TABLE_LINK - SYS_FIRST] = {sys_page_table_link, CAPABILITY_PAGE_TABLE, 0},
    [SYS_PAGE_TABLE_MAP - SYS_FIRST] = {sys_page_table_map, CAPABILITY_PAGE_TABLE, 0},
    [SYS_PAGE_TABLE_UNMAP - SYS_FIRST] = {sys_page_table_change, CAPABILITY_PAGE_TABLE, 0},
    [SYS_PAGE_TABLE_PROTECT - SYS_FIRST] = {sys_page_table_change, CAPABILITY_PAGE_TABLE, 0},
    [SYS_PAGE_TABLE_ADDRESS - SYS_FIRST] = {sys_page_table_address, CAPABILITY_PAGE_TABLE, 0},
    [SYS_PAGE_TABLE_COPY - SYS_FIRST] = {sys_page_table_copy, CAPABILITY_PAGE_TABLE, 0},
    [SYS_PAGE_TABLE_WIPE - SYS_FIRST] = {sys_page_table_wipe, CAPABILITY_PAGE_TABLE, 0},
    [SYS_CAPABILITY_TABLE_CREATE - SYS_FIRST] = {sys_capability_table_create, CAPABILITY_MEMORY, 0},
    [SYS_CAPABILITY_TABLE_GROW - SYS_FIRST] = {sys_capability_table_grow, CAPABILITY_TABLE, 0},
    [SYS_CAPABILITY_TABLE_DESTROY -
        SYS_FIRST] = {sys_capability_table_destroy, CAPABILITY_TABLE, 0},
    [SYS_CAPABILITY_COPY - SYS_FIRST] = {sys_capability_copy, CAPABILITY_TABLE, 1},
    [SYS_CAPABILITY_DELETE - SYS_FIRST] = {sys_capability_delete, CAPABILITY_TABLE, 0},
    [SYS_COMPONENT_CREATE - SYS_FIRST] = {sys_component_create, CAPABILITY_MEMORY, 0},
    [SYS_COMPONENT_CONFIGURE - SYS_FIRST] = {sys_component_configure, CAPABILITY_COMPONENT, 0},
    [SYS_COMPONENT_STOP - SYS_FIRST] = {sys_component_stop, CAPABILITY_COMPONENT, 0},
    [SYS_COMPONENT_DESTROY - SYS_FIRST] = {sys_component_destroy, CAPABILITY_COMPONENT, 0},
    [SYS_ENDPOINT_CREATE - SYS_FIRST] = {sys_endpoint_create, CAPABILITY_COMPONENT, 0},
    [SYS_THREAD_CREATE - SYS_FIRST] = {sys_thread_create, CAPABILITY_MEMORY, 0},
    [SYS_THREAD_DISMISS - SYS_FIRST] = {sys_thread_dismiss, CAPABILITY_CORE, 1},
    [SYS_THREAD_DESTROY - SYS_FIRST] = {sys_thread_destroy, CAPABILITY_THREAD, 0},
    [SYS_FLAT_SET_ASIDE - SYS_FIRST] = {sys_flat, CAPABILITY_PAGE_TABLE, 0},
    [SYS_FLAT_CLEAR - SYS_FIRST] = {sys_flat, CAPABILITY_PAGE_TABLE, 0},
    [SYS_CORE_SET_FAULT_HANDLER - SYS_FIRST] = {sys_core_set_fault_handler, CAPABILITY_CORE, 0},
    [SYS_CORE_SET_SCHEDULER - SYS_FIRST] = {sys_core_set_scheduler, CAPABILITY_CORE, 0},
    [SYS_CORE_HALT - SYS_FIRST] = {sys_core_halt, CAPABILITY_CORE, 0},
    [SYS_TIMER_SET - SYS_FIRST] = {sys_timer_set, CAPABILITY_TIMER, 0},
    [SYS_TIMER_IDLE - SYS_FIRST] = {sys_timer_idle, CAPABILITY_TIMER, 0},
    [SYS_TIMER_NOTIFY - SYS_FIRST] = {sys_timer_notify, CAPABILITY_TIMER, 0},
    [SYS_COUNTER_READ - SYS_FIRST] = {sys_counter_read, CAPABILITY_COUNTERS, 0},
    [SYS_THREAD_CALLS_FOR - SYS_FIRST] = {sys_thread_calls_for, CAPABILITY_THREAD, 0},
    [SYS_THREAD_INTERRUPT - SYS_FIRST] = {sys_thread_interrupt, CAPABILITY_THREAD, 0},
    [SYS_FLAT_FREE - SYS_FIRST] = {.handle = sys_flat_free},
    [SYS_FLAT_ADD_ROOT - SYS_FIRST... SYS_FLAT_LOOK - SYS_FIRST] = {.handle = sys_flat},
    [SYS_PORT_READ - SYS_FIRST] = {sys_port, CAPABILITY_PORTS, 0},
    [SYS_PORT_WRITE - SYS_FIRST] = {sys_port, CAPABILITY_PORTS, 0},
    [SYS_INTERRUPT_ADDRESS - SYS_FIRST] = {sys_interrupt, CAPABILITY_INTERRUPTS, 0},
    [SYS_INTERRUPT_DATA - SYS_FIRST] = {sys_interrupt, CAPABILITY_INTERRUPTS, 0},
};

static bool find_subject(struct request *request, const struct system_call_entry *call)
{
    return call->subject == CAPABILITY_EMPTY ||
           (request->subject = request_capability(request, call->argument, call->subject));
}

static long run(struct core *core, const struct registers *registers)
{
    const struct system_call_entry *call = &system_calls[registers->rax - SYS_FIRST];
    struct request request = {.core = core,
                              .arguments = {registers->rdi, registers->rsi, registers->rdx,
                                            registers->r10, registers->r8, registers->r9},
                              .number = registers->rax};

    /* Without it the caller may not even wait for the lock. Its slot can change during the wait. */
    if (!find_subject(&request, call))
        return KERNEL_BAD_CAPABILITY;
    if (request.number < SYS_MEMORY_CREATE || request.number > SYS_CORE_SET_SCHEDULER)
        return call->handle(&request);
    cores_lock(core);
    sync_component(core);
    const long result = core->component && find_subject(&request, call) ? call->handle(&request)
                                                                        : KERNEL_BAD_CAPABILITY;
    cores_unlock();
    return result;
}

static void finish_change(struct core *core)
{
    mapping_finish(core);
    sync_component(core);
}

/* Not ours: the component serves it itself, and finds the way back in rcx. */
static void reflect(const struct core *core, struct registers *registers)
{
    /* A Linux program need have no stack. Its flags are in r11 too, so that register is free. */
    if (component_is_flat(core->component)) {
        registers->r11 = registers->rsp;
        registers->rsp = component_stack(core->component, core->thread->id);
    }
    registers_divert(registers, core->component->linux_entry);
}

static bool is_from_program(const struct component *component, const struct registers *registers)
{
    return __builtin_expect(component_is_flat(component), 0) &&
           (registers->rip - 1) >> KEY_SHIFT != component->key;
}

/* It exits by itself, so that calls, returns and dispatches need no stack frame. */
static __attribute__((noinline, flatten)) void handle_other(struct core *core,
                                                            struct registers *registers)
{
    uint64_t number = registers->rax;

    if (number == SYS_ABORT) {
        invocation_fault(core, registers, FAULT_ABORT, 0, 0);
    } else if (number == SYS_RETURN) {
        invocation_fault(core, registers, FAULT_BAD_RETURN, 0, 0); /* it answered no call */
    } else if (number == SYS_UPCALL_RESUME) {
        upcall_resume(core, registers);
    } else if (number == SYS_CORE_START_SCHEDULER) {
        core_start_scheduler(core, registers);
    } else if (number >= SYS_FIRST && number < SYS_END && system_calls[number - SYS_FIRST].handle) {
        registers->rax = run(core, registers);
        if (core->change.pages)
            finish_change(core);
    } else {
        reflect(core, registers);
    }
    sync_exit(core, registers);
}

__attribute__((used, flatten)) void syscall_handle(struct registers *registers)
{
    struct core *core = this_core();

    core->counters[COUNTER_SYSTEM_CALLS]++;
    sync_entry(core);
    if (!core->component) {
        /* A stopped component gets no service. */
    } else if (is_from_program(core->component, registers)) {
        reflect(core, registers);
    } else if (registers->rax == SYS_CALL) {
        core->counters[COUNTER_CALLS]++;
        invocation_call(core, registers);
    } else if (registers->rax == SYS_RETURN) {
        core->counters[COUNTER_RETURNS]++;
        if (!invocation_return(core, registers)) {
            handle_other(core, registers);
            return;
        }
    } else if (registers->rax == SYS_DISPATCH) {
        core->counters[COUNTER_DISPATCHES]++;
        thread_dispatch(core, registers);
    } else {
        handle_other(core, registers);
        return;
    }
    sync_exit(core, registers);
}
