/* A puppet that relies on FS and x87, so that the runtime has to guard them for it. */
#include <stdlib.h>

#include "tests/gates/puppet/cpu_state.h"

enum {
    MARK = 21,
};

static _Thread_local volatile int mark = MARK;

void puppet_exercise(void)
{
    int doubled = mark;

    /* An exception that another component left pending would strike here. */
    __asm__ volatile("fildl %0; fadd %%st, %%st; fistpl %0" : "+m"(doubled));
    if (doubled != 2 * MARK)
        abort();
}
