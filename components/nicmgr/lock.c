#include "lock.h"

enum {
    /* About as long as an owner on another core takes over a packet. Blocking costs far more. */
    SPINS = 64
};

struct janus_lock manager_mutex __attribute__((aligned(64)));

__attribute__((cold, noinline)) void manager_await_lock(void)
{
    for (int i = 0; janus_self.core_count > 1 && i < SPINS && manager_mutex.word; i++)
        __builtin_ia32_pause();
    janus_lock(&manager_mutex);
}
