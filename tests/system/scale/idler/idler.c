/* One of a crowd: it has a thread, which sleeps for ever. */
#include <interfaces/hub.h>
#include <interfaces/sched.h>

void janus_init(void)
{
    hub_visit();
}

int main(void)
{
    for (;;)
        sched_block(JANUS_FOREVER);
}
