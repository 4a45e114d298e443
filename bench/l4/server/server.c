/* Answers each rendezvous with the sum and the difference of its two words. */
#include <interfaces/l4ipc.h>
#include <pthread.h>
#include <stdlib.h>

static void *serve(void *unused)
{
    uint64_t first = 0;
    uint64_t second = 0;

    while (l4ipc_reply_and_wait(first + second, first - second, &first, &second) >= 0)
        continue;
    return unused;
}

/* Not in main, which would keep the system up. */
void janus_init(void)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, serve, NULL))
        exit(EXIT_FAILURE);
}
