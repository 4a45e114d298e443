#include "probe.h"

#include <setjmp.h>
#include <signal.h>

static sigjmp_buf escape;

static void leave(int number)
{
    siglongjmp(escape, number);
}

void catch_faults(void)
{
    const struct sigaction action = {.sa_handler = leave, .sa_flags = SA_NODEFER};

    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
}

int peek(const char *address)
{
    const int number = sigsetjmp(escape, 0);

    return number ? -number : *(const volatile unsigned char *)address;
}

int poke(char *address, char value)
{
    const int number = sigsetjmp(escape, 0);

    if (!number)
        *(volatile char *)address = value;
    return -number;
}
