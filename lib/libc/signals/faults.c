#define _GNU_SOURCE
#include "faults.h"

#include <sys/syscall.h>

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

/* A page with PROT_NONE is absent for the CPU, but mapped for the program. */
static bool is_mapped(const struct upcall *fault)
{
    uint64_t offset = fault->address - janus_self.base;

    if (fault->state.error & PAGE_FAULT_PRESENT)
        return offset < key_base(1);
    return offset >= HEAP_AREA && offset < HEAP_AREA_END &&
           janus_linux_memory_call(SYS_mlock, (long)fault->address, 1, 0, 0, 0) == 0;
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
        information.si_code = is_mapped(&interrupted->upcall) ? SEGV_ACCERR : SEGV_MAPERR;
        information.si_addr = (void *)interrupted->upcall.address;
        break;
    default:
        information.si_code = SI_KERNEL;
        information.si_addr = NULL;
    }
    return information;
}
