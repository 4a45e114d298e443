/* I/O ports and message-signalled interrupts. */
#include "kernel/syscall.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/ports.h"

long sys_port(const struct request *request)
{
    uint64_t port = request->arguments[1];
    uint64_t bytes = request->arguments[2];

    if (port > UINT16_MAX || (bytes != 1 && bytes != 2 && bytes != 4))
        return KERNEL_BAD_ARGUMENT;
    if (request->number == SYS_PORT_READ)
        return port_read(port, bytes);
    port_write(port, bytes, request->arguments[3]);
    return 0;
}

long sys_interrupt(const struct request *request)
{
    uint64_t line = request->arguments[1];

    if (line < LINE_FIRST_DEVICE || line >= LINE_COUNT)
        return KERNEL_BAD_ARGUMENT;
    return request->number == SYS_INTERRUPT_ADDRESS ? apic_message_address()
                                                    : (long)(VECTOR_FIRST_LINE + line);
}
