/* The end of a component by a signal's default action. */
#include "fatal.h"

#include <signal.h>
#include <string.h>

#include "lib/libc/life.h"

#define NAMED(name) [SIG##name] = #name

static const char NAMES[SIGSYS + 1][sizeof("VTALRM")] = {
    NAMED(HUP),    NAMED(INT),  NAMED(QUIT), NAMED(ILL),    NAMED(TRAP), NAMED(ABRT),
    NAMED(BUS),    NAMED(FPE),  NAMED(KILL), NAMED(USR1),   NAMED(SEGV), NAMED(USR2),
    NAMED(PIPE),   NAMED(ALRM), NAMED(TERM), NAMED(STKFLT), NAMED(XCPU), NAMED(XFSZ),
    NAMED(VTALRM), NAMED(PROF), NAMED(IO),   NAMED(PWR),    NAMED(SYS),
};

/* Without printf, which the program may not link. */
static char *put_number(char *to, int number)
{
    if (number >= 10)
        *to++ = (char)('0' + number / 10);
    *to++ = (char)('0' + number % 10);
    return to;
}

void janus_die_of(int number)
{
    char reason[sizeof("ended by signal 64 (SIGRTMIN+29)")] = "";
    char *end = put_number(stpcpy(reason, "ended by signal "), number);

    if (number <= SIGSYS)
        stpcpy(stpcpy(stpcpy(end, " (SIG"), NAMES[number]), ")");
    else if (number >= SIGRTMIN)
        stpcpy(put_number(stpcpy(end, " (SIGRTMIN+"), number - SIGRTMIN), ")");
    janus_fail(number == SIGABRT ? NULL : reason);
}
