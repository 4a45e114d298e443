/* The thread that runs janus_client_gone. */
#include "lib/libc/life.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"

extern weak void janus_client_gone(uint64_t client);

static void *watch(void *unused)
{
    uint64_t client = 0;

    while (system_next_departure(&client) >= 0)
        janus_client_gone(client);
    return unused;
}

bool janus_watch_clients(void)
{
    pthread_t thread;

    if (!janus_self.serves || !janus_client_gone)
        return false;
    if (pthread_create(&thread, NULL, watch, NULL))
        janus_fail("janus_client_gone needs a thread: raise `threads` or `memory`");
    state_of(thread->tid)->signals.takes_shared = false;
    janus_discount_thread();
    return true;
}
