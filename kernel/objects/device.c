/* I/O ports and message-signalled interrupts. */
#include "kernel/syscall.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/ports.h"

static long check_port(const struct request *request)
{
    uint64_t port = request->arguments[1];
    uint64_t bytes = request->arguments[2];

    if (!request_capability(request, 0, CAPABILITY_PORTS))
        return KERNEL_BAD_CAPABILITY;
    return port <= UINT16_MAX && (bytes == 1 || bytes == 2 || bytes == 4) ? 0 : KERNEL_BAD_ARGUMENT;
}

long sys_port_read(const struct request *request)
{
    long error = check_port(request);

    return error ? error : port_read(request->arguments[1], request->arguments[2]);
}

long sys_port_write(const struct request *request)
{
    long error = check_port(request);

    if (!error)
        port_write(request->arguments[1], request->arguments[2], request->arguments[3]);
    return error;
}

static long check_line(const struct request *request)
{
    uint64_t line = request->arguments[1];

    if (!request_capability(request, 0, CAPABILITY_INTERRUPTS))
        return KERNEL_BAD_CAPABILITY;
    return line >= LINE_FIRST_DEVICE && line < LINE_COUNT ? 0 : KERNEL_BAD_ARGUMENT;
}

long sys_interrupt_address(const struct request *request)
{
    long error = check_line(request);

    return error ? error : apic_message_address();
}

long sys_interrupt_data(const struct request *request)
{
    long error = check_line(request);

    return error ? error : (long)(VECTOR_FIRST_LINE + request->arguments[1]);
}
