/* A rendezvous server that has no interface, and takes its first client's call on to the ward. */
#include <interfaces/l4ipc.h>
#include <interfaces/ward.h>

int main(void)
{
    uint64_t word;

    l4ipc_reply_and_wait(0, 0, &word, &word);
    return (int)l4ipc_reply(ward_linger(), 0);
}
