#include "workers.h"

#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <threads.h>

#include "keyspaces.h"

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

struct worker *worker_add(void)
{
    if (worker_count == MAX_WORKERS)
        errx(EXIT_FAILURE, "options: -t can be at most %d", MAX_WORKERS);

    struct worker *worker = &workers[worker_count];
    pthread_mutex_init(&worker->lock, NULL);
    pthread_mutex_init(&worker->notification_lock, NULL);
    pthread_cond_init(&worker->notified, NULL);
    TAILQ_INIT(&worker->holders);
    worker->stack_top = make_stack();
    worker->upstream = get_worker_thread((int)worker_count);
    worker_count++;
    return worker;
}
