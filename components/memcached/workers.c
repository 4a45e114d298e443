/*
 * Each worker's own pthread only answers notifications from memcached's background threads, and
 * takes the worker's lock to do so. That is how pause_threads keeps callers out: the pthread waits
 * for the caller inside to leave, and then sits out the pause with the lock held.
 */
#include "workers.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <threads.h>

#include "connections.h"

enum {
    MAX_WORKERS = 64,
    STACK_BYTES = 36 << 10,
    GUARD_BYTES = 64 << 10, /* more than any frame */
};

struct worker workers[MAX_WORKERS];
unsigned worker_count;

/* memcached's only key finds a thread's log. A caller's log is its worker's. */
void *pthread_getspecific(pthread_key_t key)
{
    return calling_client() ? worker_of(calling_client())->upstream->l : tss_get(key);
}

__attribute__((naked, no_instrument_function)) long
worker_call(void *argument __attribute__((unused)),
            long (*function)(void *) __attribute__((unused)),
            char *stack_top __attribute__((unused)))
{
    __asm__("push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0\n"
            "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
            "mov %rdx, %rsp; call *%rsi\n"
            "leave; .cfi_def_cfa %rsp, 8\n"
            "ret");
}

static char *make_stack(void)
{
    char *guard =
        mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (guard == MAP_FAILED || mprotect(guard + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE))
        errx(EXIT_FAILURE, "its memory is too small for %u workers", worker_count + 1);
    return guard + GUARD_BYTES + STACK_BYTES;
}

void worker_run(struct event_base *base)
{
    struct worker *worker = workers;

    while (worker->upstream->base != base)
        worker++;

    for (;;) {
        pthread_mutex_lock(&worker->notification_lock);
        while (worker->notifications == 0)
            pthread_cond_wait(&worker->notified, &worker->notification_lock);
        pthread_mutex_unlock(&worker->notification_lock);

        pthread_mutex_lock(&worker->lock);
        event_fire(worker_event(worker->upstream), EV_READ);
        connections_reap(worker);
        pthread_mutex_unlock(&worker->lock);
    }
}

/*
 * memcached makes them for each worker, in order. Only read and write ever see the first. A second
 * is for disks and proxies, and stays unused.
 */
int eventfd(unsigned count, int flags)
{
    static unsigned made;

    (void)flags;
    if (made++ % EVENTFDS_PER_WORKER != 0)
        return (int)worker_count - 1;
    if (worker_count == MAX_WORKERS)
        errx(EXIT_FAILURE, "options: -t can be at most %d", MAX_WORKERS);

    struct worker *worker = &workers[worker_count];
    pthread_mutex_init(&worker->lock, NULL);
    pthread_mutex_init(&worker->notification_lock, NULL);
    pthread_cond_init(&worker->notified, NULL);
    TAILQ_INIT(&worker->holders);
    worker->stack_top = make_stack();
    worker->notifications = count;
    worker->upstream = get_worker_thread((int)worker_count);
    return (int)worker_count++;
}

ssize_t write(int descriptor, const void *bytes, size_t size)
{
    struct worker *worker = &workers[descriptor];
    uint64_t count;

    memcpy(&count, bytes, sizeof count);
    pthread_mutex_lock(&worker->notification_lock);
    worker->notifications += count;
    pthread_cond_signal(&worker->notified);
    pthread_mutex_unlock(&worker->notification_lock);
    return (ssize_t)size;
}

ssize_t read(int descriptor, void *bytes, size_t size)
{
    struct worker *worker = &workers[descriptor];

    pthread_mutex_lock(&worker->notification_lock);
    memcpy(bytes, &worker->notifications, sizeof worker->notifications);
    worker->notifications = 0;
    pthread_mutex_unlock(&worker->notification_lock);
    return (ssize_t)size;
}
