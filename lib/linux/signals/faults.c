/* The signal that Linux makes of each of the CPU's exceptions. */
#include "delivery.h"
#include "kernel/abi/fault.h"
#include "lib/linux/task.h"

enum {
    FAULT_SEGMENT_MISSING = 11,
    FAULT_ALIGNMENT = 17,
    PAGE_FAULT_USER = 1 << 2,
    TRAP_FLAG = 1 << 8,
    MXCSR_MASKS_SHIFT = 7,
};

/* The same in the x87's status word and in MXCSR. */
enum {
    INVALID = 1 << 0,
    DENORMAL = 1 << 1,
    BY_ZERO = 1 << 2,
    TOO_LARGE = 1 << 3,
    TOO_SMALL = 1 << 4,
};

static int float_code(uint32_t unmasked)
{
    return unmasked & INVALID                  ? FPE_FLTINV
           : unmasked & BY_ZERO                ? FPE_FLTDIV
           : unmasked & TOO_LARGE              ? FPE_FLTOVF
           : unmasked & (DENORMAL | TOO_SMALL) ? FPE_FLTUND
                                               : FPE_FLTRES;
}

static siginfo_t fault_info(int signal, int code, uint64_t address)
{
    siginfo_t info = {.si_signo = signal, .si_code = code};

    info.si_addr = (void *)address;
    return info;
}

static siginfo_t explain(const struct program_state *state)
{
    const struct saved_vectors *vectors = &state->vectors;
    const uint64_t rip = state->registers.rip;

    switch (state->registers.vector) {
    case FAULT_DIVIDE:
        return fault_info(SIGFPE, FPE_INTDIV, rip);
    case FAULT_DEBUG:
        return fault_info(SIGTRAP, state->registers.rflags & TRAP_FLAG ? TRAP_TRACE : TRAP_BRKPT,
                          rip);
    case FAULT_BREAKPOINT:
        return fault_info(SIGTRAP, SI_KERNEL, 0);
    case FAULT_INVALID_OPCODE:
        return fault_info(SIGILL, ILL_ILLOPN, rip);
    case FAULT_SEGMENT_MISSING:
    case FAULT_STACK_SEGMENT:
        return fault_info(SIGBUS, SI_KERNEL, 0);
    case FAULT_X87:
        return fault_info(SIGFPE, float_code(vectors->x87_status[0] & ~vectors->x87_control), rip);
    case FAULT_ALIGNMENT:
        return fault_info(SIGBUS, BUS_ADRALN, 0);
    case FAULT_SIMD:
        return fault_info(SIGFPE,
                          float_code(vectors->mxcsr & ~(vectors->mxcsr >> MXCSR_MASKS_SHIFT)), rip);
    default:
        return fault_info(SIGSEGV, SI_KERNEL, 0);
    }
}

void signals_fault(uint64_t address, int page_signal, int page_code)
{
    struct task *self = current_task();
    const struct registers *registers = &self->state.registers;

    if (page_signal == SIGKILL) {
        process_end(self->process, SIGKILL);
        return;
    }
    const siginfo_t info =
        page_signal ? fault_info(page_signal, page_code, address) : explain(&self->state);

    self->signals.fault_vector = registers->vector;
    self->signals.fault_error = registers->error | (page_signal ? PAGE_FAULT_USER : 0);
    if (page_signal)
        self->signals.fault_address = address;
    delivery_force(&info);
}
