#include "thread.h"

#include "kernel/abi/fault.h"
#include "kernel/abi/syscall.h"
#include "paging.h"

enum {
    DEFAULT_X87_CONTROL = 0x37f,
};

void linux_upcall_entry(void);

void thread_prepare(struct linux_thread *thread)
{
    thread->in_call = thread->in_fault =
        (struct saved_vectors){.x87_control = DEFAULT_X87_CONTROL, .mxcsr = DEFAULT_MXCSR};
    thread->fs_base = 0;
    janus_context()->linux_thread = thread;
    kernel_call(SYS_UPCALLS_SET, (uint64_t)linux_upcall_entry,
                offsetof(struct janus_context, upcall));
}

static enum flat_access access_of(uint64_t error)
{
    if (error & PAGE_FAULT_FETCH)
        return FLAT_EXECUTE;
    return error & PAGE_FAULT_WRITE ? FLAT_WRITE : FLAT_READ;
}

void thread_handle_upcall(const struct upcall *upcall)
{
    const uint64_t error = upcall->state.error;

    if (upcall->state.vector == FAULT_PAGE && !(error & PAGE_FAULT_KEY) &&
        paging_supply(upcall->address, access_of(error)))
        return;
    /* This declines the fault, which is then reported as the program's. */
    if (upcall->state.vector != UPCALL_INTERRUPTION)
        __builtin_trap();
}
