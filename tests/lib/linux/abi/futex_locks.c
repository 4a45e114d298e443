/* Robust and priority-inheriting locks, by the call and by libc's mutexes. */
/* Also built with: musl */
#include <stdatomic.h>
#include <time.h>

#include "processes.h"

enum {
    LOCK = 6,
    UNLOCK = 7,
    TRY = 8,
    WAIT_FOR_REQUEUE = 11,
    REQUEUE = 12,
    WORKERS = 4,
    ROUNDS = 300,
};

static _Atomic uint32_t word, other;
static struct gate gate;

static long operate(_Atomic uint32_t *lock, int operation)
{
    return syscall(SYS_futex, lock, operation, 0, NULL, NULL, 0);
}

static void await_waiter(_Atomic uint32_t *lock)
{
    while (!(*lock >> 31))
        sched_yield();
}

static void *lock_briefly(void *lock)
{
    const long status = operate(lock, LOCK);

    return (void *)(status ? errno : operate(lock, UNLOCK));
}

static void *fail_to_lock(void *unused)
{
    SHOW(operate(&word, TRY));
    SHOW(operate(&word, UNLOCK));
    SHOW(syscall(SYS_futex, &word, LOCK, 0, &(struct timespec){1, 0}, NULL, 0));
    return unused;
}

static void *die_with_it(void *unused)
{
    operate(&word, LOCK);
    open_gate(&gate);
    await_waiter(&word);
    return unused;
}

static void note_signal(int signal)
{
    (void)signal;
    open_gate(&gate);
}

static void by_the_call(void)
{
    SHOW(operate(&word, LOCK) == 0 && word == (uint32_t)getpid());
    SHOW(operate(&word, LOCK));
    const pthread_t waiter = start_thread(lock_briefly, (void *)&word);

    await_waiter(&word);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_signal}, NULL);
    pthread_kill(waiter, SIGUSR1);
    wait_at(&gate);
    result_of(start_thread(fail_to_lock, NULL));
    SHOW(operate(&word, UNLOCK));
    SHOW(result_of(waiter));
    SHOW(word);
    start_thread(die_with_it, NULL);
    wait_at(&gate);
    SHOW(operate(&word, LOCK));
    SHOW((word << 1) - 2 * getpid());
    other = 0x3fffffff;
    SHOW(operate(&other, LOCK));
}

static void *wait_for_requeue(void *unused)
{
    (void)unused;
    return (void *)(syscall(SYS_futex, &other, WAIT_FOR_REQUEUE, 0, NULL, &word, 0) ||
                            operate(&word, UNLOCK)
                        ? (long)errno
                        : 0);
}

static void requeues(void)
{
    const pthread_t threads[] = {start_thread(wait_for_requeue, NULL),
                                 start_thread(wait_for_requeue, NULL)};

    operate(&word, LOCK);
    SHOW(syscall(SYS_futex, &other, REQUEUE, 2, 1, &word, 0));
    for (long moved = 0; moved < 2; sched_yield())
        moved += syscall(SYS_futex, &other, REQUEUE, 1, 1, &word, 0);
    SHOW(operate(&word, UNLOCK));
    SHOW(result_of(threads[0]) + result_of(threads[1]));
    SHOW(word);
}

static void become_urgent(int priority)
{
    if (syscall(SYS_sched_setscheduler, 0, SCHED_FIFO, &priority))
        abort();
}

static void *link_of_chain(void *unused)
{
    operate(&other, LOCK);
    lock_briefly((void *)&word);
    operate(&other, UNLOCK);
    return unused;
}

static atomic_bool is_through;

static void *hog(void *unused)
{
    become_urgent(20);
    open_gate(&gate);
    while (!is_through)
        continue;
    return unused;
}

static void *most_urgent(void *unused)
{
    become_urgent(30);
    const pthread_t between = start_thread(hog, NULL);

    wait_at(&gate);
    SHOW(lock_briefly((void *)&other));
    is_through = true;
    result_of(between);
    return unused;
}

/* On one core, the hog would keep both owners from ever releasing their locks. */
static void inherits_through_a_chain(void)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    become_urgent(10);
    operate(&word, LOCK);
    start_thread(link_of_chain, NULL);
    await_waiter(&word);
    const pthread_t urgent = start_thread(most_urgent, NULL);

    await_waiter(&other);
    operate(&word, UNLOCK);
    result_of(urgent);
}

struct guarded {
    pthread_mutex_t mutex;
    int count;
};

static struct guarded *new_guarded(int protocol)
{
    struct guarded *guarded = shared_page();
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutex_init(&guarded->mutex, &attributes);
    return guarded;
}

static void *count_slowly(void *argument)
{
    struct guarded *guarded = argument;

    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&guarded->mutex);
        const int before = guarded->count;

        if (i % 8 == 0)
            sched_yield();
        guarded->count = before + 1;
        pthread_mutex_unlock(&guarded->mutex);
    }
    return NULL;
}

static void recover(struct guarded *guarded, pid_t owner)
{
    wait_at(&gate);
    SHOW(pthread_mutex_trylock(&guarded->mutex));
    kill(owner, SIGKILL);
    SHOW(pthread_mutex_lock(&guarded->mutex));
    SHOW(pthread_mutex_consistent(&guarded->mutex));
    SHOW(pthread_mutex_unlock(&guarded->mutex));
    SHOW(status_of(owner, 0));
}

static void by_libc(void)
{
    for (int protocol = PTHREAD_PRIO_NONE; protocol <= PTHREAD_PRIO_INHERIT; protocol++) {
        struct guarded *guarded = new_guarded(protocol);

        recover(guarded, CHILD(pthread_mutex_lock(&guarded->mutex), open_gate(&gate), pause()));
        for (int i = 0; i < WORKERS / 2; i++)
            (void)CHILD({
                const pthread_t thread = start_thread(count_slowly, guarded);

                count_slowly(guarded);
                result_of(thread);
            });
        while (wait(NULL) > 0)
            continue;
        SHOW(guarded->count);
    }
}

int main(void)
{
    gate = new_gate();
    IN_CHILD(by_the_call);
    IN_CHILD(requeues);
    IN_CHILD(inherits_through_a_chain);
    IN_CHILD(by_libc);
    return 0;
}
