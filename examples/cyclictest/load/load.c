/* Threads that keep the CPU and the scheduler busy: they compute, yield, sleep and fight for a
 * lock. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 4,
    BLOCK_BYTES = 1 << 16,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char block[BLOCK_BYTES];

static void *churn(void *unused)
{
    for (unsigned round = 0;; round++) {
        pthread_mutex_lock(&lock);
        memset(block, (int)round, sizeof block);
        __asm__ volatile("" : : "r"(block) : "memory");
        sched_yield();
        pthread_mutex_unlock(&lock);
        if (round % 8 == 0)
            usleep(30);
    }
    return unused;
}

/* Without a main, the load does not keep the system up. */
void janus_init(void)
{
    pthread_t thread;

    for (int i = 0; i < THREADS; i++) {
        if (pthread_create(&thread, NULL, churn, NULL))
            errx(EXIT_FAILURE, "cannot start a thread");
    }
}
