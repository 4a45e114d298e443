/* A server that keeps whoever comes, by a call or by a rendezvous. */
#include <errno.h>
#include <interfaces/l4ipc.h>
#include <interfaces/ward.h>

#include "tests/components/sched/realtime/scene.h"

long serve_ward_linger(void)
{
    while (sched_block(JANUS_FOREVER) != -EINTR)
        continue;
    return 0;
}

long serve_ward_crash(void)
{
    __builtin_trap();
}

int main(void)
{
    uint64_t word;

    l4ipc_reply_and_wait(0, 0, &word, &word);
    return (int)serve_ward_linger();
}
