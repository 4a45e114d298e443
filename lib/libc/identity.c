/* How musl's setuid and its relatives reach the component's ids. */
#include "musl.h"

/* On Linux each thread has its own ids. Here the component has. */
void __synccall(void (*function)(void *), void *argument)
{
    /* musl passes the call's number in a variable, which links nothing. */
    link_in_call(SYS_setuid);
    function(argument);
}
