#define _GNU_SOURCE
#include "faults.h"

#include "lib/libc/linux.h"

/* The bits of both floating-point units' exceptions. */
enum {
    INVALID = 0x01,
    DENORMAL = 0x02,
    DIVISION = 0x04,
    OVERFLOW = 0x08,
    UNDERFLOW = 0x10,
    MXCSR_MASKS_SHIFT = 7,
    TRAP_FLAG = 0x100,
};

static int arithmetic_code(unsigned raised)
{
    if (raised & INVALID)
        return FPE_FLTINV;
    if (raised & DIVISION)
        return FPE_FLTDIV;
    if (raised & OVERFLOW)
        return FPE_FLTOVF;
    return raised & (DENORMAL | UNDERFLOW) ? FPE_FLTUND : FPE_FLTRES;
}

static void describe_page_fault(const struct upcall *fault, siginfo_t *information)
{
    information->si_addr = (void *)fault->address;
    if (fault->state.error & PAGE_FAULT_PRESENT) {
        information->si_code =
            fault->address - janus_self.base < key_base(1) ? SEGV_ACCERR : SEGV_MAPERR;
        return;
    }
    const enum absence why = janus_why_absent(fault->address);

    information->si_code = why == NOT_MAPPED ? SEGV_MAPERR : SEGV_ACCERR;
    if (why == PAST_A_FILES_END) {
        information->si_signo = SIGBUS;
        information->si_code = BUS_ADRERR;
    }
}

siginfo_t janus_describe_fault(const struct janus_interrupted *interrupted)
{
    const struct registers *state = &interrupted->upcall.state;
    const struct _fpstate *units = (const struct _fpstate *)interrupted->vectors;
    siginfo_t information = {.si_signo = signal_for_fault(state->vector)};

    information.si_addr = (void *)state->rip;
    switch (state->vector) {
    case FAULT_DIVIDE:
        information.si_code = FPE_INTDIV;
        break;
    case FAULT_X87:
        information.si_code = arithmetic_code(units->swd & ~units->cwd);
        break;
    case FAULT_SIMD:
        information.si_code = arithmetic_code(units->mxcsr & ~(units->mxcsr >> MXCSR_MASKS_SHIFT));
        break;
    case FAULT_DEBUG:
        information.si_code = state->rflags & TRAP_FLAG ? TRAP_TRACE : TRAP_BRKPT;
        break;
    case FAULT_INVALID_OPCODE:
        information.si_code = ILL_ILLOPN;
        break;
    case FAULT_PAGE:
        describe_page_fault(&interrupted->upcall, &information);
        break;
    default:
        information.si_code = SI_KERNEL;
        information.si_addr = NULL;
    }
    return information;
}
