/* Has signal handlers, and meets a fault that none of them can take. The param `way` says which. */
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "gates/state.h"
#include "tests/lib/libc/check.h"

static int *volatile nowhere;
static volatile bool goes_on = true;

static bool is(const char *way)
{
    return strcmp(getenv("way"), way) == 0;
}

static void handle(int number)
{
    (void)number;
    (void)write(STDOUT_FILENO, "handler ran\n", strlen("handler ran\n"));
    *nowhere = 2;
}

/* NOLINTNEXTLINE(misc-no-recursion): to the stack's end. */
static __attribute__((noinline, used)) int recurse(void)
{
    volatile char frame[100] = {0};

    return goes_on ? recurse() + frame[0] : 0;
}

int main(void)
{
    sigset_t all;

    CHECK(signal(SIGILL, handle) != SIG_ERR);
    if (!is("other"))
        CHECK(signal(SIGSEGV, is("ignored") ? SIG_IGN : handle) != SIG_ERR);
    if (is("blocked"))
        CHECK(sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    if (is("overflow"))
        recurse();
    if (is("call"))
        CHECK(write(STDOUT_FILENO, nowhere, 1) == 1);
    /* To the return gate, which main has no call to answer with. */
    if (is("gate"))
        ((void (*)(void))(uintptr_t)((const struct gates_header *)GATES_ADDRESS)->spans[1].entry)();
    *nowhere = 1;
    return 0;
}
