/* It creates no thread before its clients arrive, so only being a server turns libc's locks on. */
#include <interfaces/ledger.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

enum {
    BLOCKS = 24,
    FIRST_VISIT = 1000,
};

static pthread_mutex_t lock;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
static pthread_key_t visits_key, deleted_key;
static atomic_int signals_handled;
static uint64_t calls;
static atomic_uint last_to_run;
static atomic_bool was_preempted, dozing;
static sem_t interrupted;

#ifdef WITH_THREAD_LOCALS
static _Thread_local uint64_t local_visits = FIRST_VISIT;
static _Thread_local _Alignas(4096) volatile char local_zeros[5000];
#endif

static void block_user_signal(int how)
{
    sigset_t set;

    CHECK(sigemptyset(&set) == 0 && sigaddset(&set, SIGUSR1) == 0);
    CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static void note_signal(int number)
{
    signals_handled += number == SIGUSR2;
}

void janus_init(void)
{
    pthread_mutexattr_t attributes;

    block_user_signal(SIG_BLOCK);
    CHECK(signal(SIGUSR2, note_signal) != SIG_ERR);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&lock, &attributes);
    sem_init(&interrupted, 0, 0);
    CHECK(pthread_key_create(&visits_key, NULL) == 0);
    CHECK(pthread_key_create(&deleted_key, NULL) == 0);
}

static void churn_memory(unsigned char fill)
{
    unsigned char *blocks[BLOCKS];

    for (size_t i = 0; i < BLOCKS; i++) {
        blocks[i] = malloc(1 + i * i * 13);
        CHECK(blocks[i]);
        memset(blocks[i], fill, 1 + i * i * 13);
    }
    for (size_t i = 0; i < BLOCKS; i++) {
        CHECK(blocks[i][0] == fill && blocks[i][i * i * 13] == fill);
        free(blocks[i]);
    }
}

/* Nothing here yields, so another thread's mark means a preemption. */
static void churn_until_preempted(uint32_t name)
{
    do {
        last_to_run = name;
        churn_memory((unsigned char)name);
        if (last_to_run != name)
            was_preempted = true;
    } while (!was_preempted);
}

static uint64_t count_visit(void)
{
    uintptr_t visits = (uintptr_t)pthread_getspecific(visits_key) + 1;

    CHECK(pthread_setspecific(visits_key, (void *)visits) == 0);
#ifdef WITH_THREAD_LOCALS
    volatile uintptr_t address = (uintptr_t)local_zeros;

    CHECK(++local_visits == FIRST_VISIT + visits && address % 4096 == 0);
    CHECK(local_zeros[4999]++ == (char)(visits - 1));
#endif
    return visits;
}

long serve_ledger_work(uint32_t name, uint64_t *visits)
{
    *visits = count_visit();
    for (int round = 0; round < 10; round++)
        churn_until_preempted(name);
    printf("thread %u makes visit %lu, in a line that takes several calls to print\n", name,
           *visits);

    errno = (int)name;
    CHECK(pthread_mutex_lock(&lock) == 0);
    CHECK(pthread_mutex_lock(&lock) == EDEADLK);
    uint64_t before = calls;
    sched_yield();
    calls = before + 1;
    CHECK(pthread_mutex_unlock(&lock) == 0 && errno == (int)name);
    return 0;
}

/* Goes through every key, so that the deleted one comes round again. */
static void delete_and_recreate_key(void)
{
    pthread_key_t key = deleted_key;

    do {
        CHECK(pthread_key_delete(key) == 0 && pthread_key_create(&key, NULL) == 0);
    } while (key != deleted_key);
}

static void time_out(void)
{
    struct timespec end;
    sem_t never;

    sem_init(&never, 0, 0);
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += (1000000000 - end.tv_nsec) / 100;
    CHECK_FAILS(sem_timedwait(&never, &end), ETIMEDOUT);
}

long serve_ledger_meet(uint32_t parties)
{
    static uint32_t present;

    time_out();
    CHECK(pthread_setspecific(deleted_key, &present) == 0);
    pthread_mutex_lock(&lock);
    if (++present == parties) {
        delete_and_recreate_key();
        pthread_cond_broadcast(&arrived);
    }
    while (present < parties)
        pthread_cond_wait(&arrived, &lock);
    pthread_mutex_unlock(&lock);
    CHECK(pthread_getspecific(deleted_key) == NULL);
    return 0;
}

long serve_ledger_doze(void)
{
    struct timespec left;

    dozing = true;
    CHECK_FAILS(nanosleep(&(struct timespec){.tv_sec = 10000}, &left), EINTR);
    CHECK(left.tv_sec > 9000 && left.tv_sec < 10000);
    return sem_post(&interrupted);
}

long serve_ledger_is_dozing(void)
{
    return dozing;
}

static void *read_calls(void *count)
{
    CHECK(count_visit() == 1);
    *(uint64_t *)count = calls;
    return NULL;
}

/* The server's own threads block SIGUSR1, so it must wait, though this thread does not block it. */
static void check_signals(void)
{
    struct timespec used;

    CHECK(kill(getpid(), SIGUSR1) == 0 && usleep(100) == 0);
    int before = signals_handled;
    CHECK(kill(getpid(), SIGUSR2) == 0 && signals_handled > before);
    CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) == 0 && (used.tv_sec || used.tv_nsec));
}

long serve_ledger_total(uint64_t *count)
{
    pthread_t thread;

    CHECK(sem_wait(&interrupted) == 0 && sem_post(&interrupted) == 0);
    block_user_signal(SIG_BLOCK);
    CHECK(pthread_create(&thread, NULL, read_calls, count) == 0);
    block_user_signal(SIG_UNBLOCK);
    check_signals();
    return -pthread_join(thread, NULL);
}

long serve_ledger_end_thread(void)
{
    pthread_exit(NULL);
}

int main(void)
{
    printf("main is over");
    if (getenv("pthread_exit"))
        pthread_exit(NULL);
    return 0;
}
