#include "entry.h"

#include "bench/referee.h"
#include "kernel/abi/syscall.h"
#include "kernel/invocation.h"
#include "kernel/sync.h"
#include "kernel/syscall.h"
#include "kernel/x86/clock.h"
#include "spaces.h"

// clang-format off
#define EACH_REGISTER(DO) \
    DO(rax) DO(rbx) DO(rcx) DO(rdx) DO(rsi) DO(rdi) DO(rbp) DO(rsp) DO(rip) \
    DO(r8) DO(r9) DO(r10) DO(r11) DO(r12) DO(r13) DO(r14) DO(r15)
// clang-format on
#define TO_PROCESS(name) user.general.name = registers->name;
#define FROM_PROCESS(name) registers->name = user.general.name;

static struct user_state user;

/* The x87, SSE and AVX state, which is all that Janus enables. */
#define MOVE_VECTORS(instruction)                                                                  \
    __asm__ volatile(instruction " %0" : "+m"(user.extended) : "a"(7), "d"(0) : "memory")

static void leave_kernel(const struct registers *registers)
{
    MOVE_VECTORS("xsave64");
    EACH_REGISTER(TO_PROCESS)
    user.general.eflags = registers->rflags;
    if (registers->vector == BY_SYSRET) {
        user.general.rcx = registers->rip;
        user.general.r11 = registers->rflags;
    }
    user.general.fs_base = hardware.fs_base;
    user.general.gs_base = hardware.gs_base;
}

static void enter_kernel(struct registers *registers, uint64_t vector)
{
    EACH_REGISTER(FROM_PROCESS)
    registers->rflags = user.general.eflags;
    registers->cs = USER_CODE;
    registers->vector = vector;
    hardware.fs_base = user.general.fs_base;
    MOVE_VECTORS("xrstor64");
}

/* The exception behind a signal, or -1 if a process sent it. */
static int exception_of(const siginfo_t *stop)
{
    if (stop->si_code <= 0)
        return -1;
    switch (stop->si_signo) {
    case SIGSEGV:
        return stop->si_code == SI_KERNEL ? FAULT_PROTECTION : FAULT_PAGE;
    case SIGBUS:
        return FAULT_STACK_SEGMENT;
    case SIGILL:
        return FAULT_INVALID_OPCODE;
    case SIGFPE:
        return stop->si_code == FPE_INTDIV ? FAULT_DIVIDE : FAULT_SIMD;
    case SIGTRAP:
        return stop->si_code == SI_KERNEL ? FAULT_BREAKPOINT : FAULT_DEBUG;
    default:
        return -1;
    }
}

/* Linux does not tell a tracer whether the access was a write. */
static void report_page_fault(struct core *core, struct registers *registers, const siginfo_t *stop)
{
    uint64_t address = (uint64_t)stop->si_addr;
    uint64_t error = (stop->si_code != SEGV_MAPERR ? PAGE_FAULT_PRESENT : 0) |
                     (stop->si_code == SEGV_PKUERR ? PAGE_FAULT_KEY : 0) |
                     (address == registers->rip ? PAGE_FAULT_FETCH : 0);

    sync_entry(core);
    if (core->component)
        invocation_fault(core, registers, FAULT_PAGE, error, address);
    sync_exit(core, registers);
}

static bool ends_a_turn(const siginfo_t *stop)
{
    return stop->si_signo == STOPPED_AT_SYSTEM_CALL && user.general.orig_rax == SYS_COUNTER_READ &&
           user.general.rsi == TURN_COUNTER;
}

/* The kernel never sees a meter's turns end, and its timer waits while others have theirs. */
static siginfo_t run_through_turns(const struct process *process)
{
    siginfo_t stop = process_run(process, &user, hardware.rights);

    while (ends_a_turn(&stop)) {
        struct turn turn = {user.general.rdx, user.general.r10, user.general.r8};
        uint64_t before = clock_ticks();

        user.general.rax = (long)referee_pass_turn(turn);
        if (hardware.deadline != UINT64_MAX)
            hardware.deadline += clock_ticks() - before;
        /* Gates may have changed the rights since the kernel last set them. */
        stop = process_run(process, &user, process_rights(&user));
    }
    return stop;
}

/* Runs user mode until the kernel has had to act. */
static void run_once(struct core *core, struct registers *registers)
{
    uint64_t page_table = core->cpu.page_table;
    unsigned interrupt = hardware_take_interrupt();

    if (interrupt) {
        enter_kernel(registers, interrupt);
        trap_handle(registers);
        return;
    }
    if (hardware.mappings_are_stale)
        space_update(page_table);
    hardware.mappings_are_stale = false;

    siginfo_t stop = run_through_turns(space_process(page_table));
    int exception = exception_of(&stop);
    if (stop.si_signo == STOPPED_AT_SYSTEM_CALL) {
        user.general.rax = user.general.orig_rax;
        enter_kernel(registers, BY_SYSRET);
        syscall_handle(registers);
    } else if (exception < 0 || (exception == FAULT_PAGE && space_update(page_table))) {
        /* The timer, someone's signal, or a page that the constructor has mapped for itself. The
           kernel sees and counts each as an interrupt, so that no stop is hidden from a meter. */
        interrupt = hardware_take_interrupt();
        enter_kernel(registers, interrupt ? interrupt : VECTOR_SPURIOUS);
        trap_handle(registers);
    } else if (exception == FAULT_PAGE) {
        enter_kernel(registers, exception);
        report_page_fault(core, registers, &stop);
    } else {
        enter_kernel(registers, exception);
        trap_handle(registers);
    }
}

void entry_run(struct core *core, struct thread *first)
{
    struct registers registers = {0};

    thread_resume(core, &registers, first);
    sync_exit(core, &registers);
    for (;;) {
        leave_kernel(&registers);
        run_once(core, &registers);
    }
}
