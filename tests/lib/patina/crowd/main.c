/* One component with threads on every core. */
#include "tests/lib/patina/tasks.h"

enum {
    MOST_CORES = 8,
    LOCKS = 64,
    CAPACITY = 32,
};

static long cores;

static void run_on_each_core(void *(*function)(void *), pthread_t *threads)
{
    for (long core = 0; core < cores; core++) {
        must(janus_create_threads_on(core));
        threads[core] = start_at(10 + (int)(core * 3 % 5), function, core);
    }
}

static void finish_all(const pthread_t *threads)
{
    for (long core = 0; core < cores; core++)
        finish(threads[core]);
}

static struct lock {
    patina_handle handle;
    pthread_mutex_t mutex;
    volatile long visits;
} locks[LOCKS];

/* Half are Patina's mutexes, and the rest pthread's and semaphores. */
static void operate(long index, bool take)
{
    struct lock *lock = &locks[index % LOCKS];

    if (index % 2)
        must(take ? patina_mutex_lock(lock->handle, FOREVER) : patina_mutex_unlock(lock->handle));
    else if (index % 8)
        CHECK((take ? pthread_mutex_lock : pthread_mutex_unlock)(&lock->mutex) == 0);
    else
        must(take ? patina_semaphore_take(lock->handle, FOREVER)
                  : patina_semaphore_give(lock->handle));
}

static pthread_barrier_t lined_up;
static long steps;

/*
 * The threads go round a circle of locks hand over hand, so none can overtake. Each lock therefore
 * passes from core to core in a fixed order, and waiters form chains across the cores.
 */
static void *go_round(void *core)
{
    long first = cores - 1 - (long)core;

    operate(first, true);
    pthread_barrier_wait(&lined_up);
    for (long index = first; index < cores + steps; index++) {
        if (index >= cores)
            CHECK(locks[index % LOCKS].visits++ == (index - cores) / LOCKS * cores + (long)core);
        operate(index + 1, true);
        operate(index, false);
    }
    operate(cores + steps, false);
    return NULL;
}

static void hand_over_locks(void)
{
    pthread_t threads[MOST_CORES] = {0};
    long visits = 0;

    steps = parameter("handoffs") / cores;
    pthread_barrier_init(&lined_up, NULL, cores);
    for (int i = 0; i < LOCKS; i++)
        locks[i].handle = must(i % 2 ? patina_mutex_create() : patina_semaphore_create(1, 1));
    run_on_each_core(go_round, threads);
    finish_all(threads);
    for (int i = 0; i < LOCKS; i++)
        visits += locks[i].visits;
    printf("handed over %ld\n", visits);
}

static patina_handle channel;
static _Atomic uint8_t *arrivals;
static long share;

static void *produce(void *core)
{
    for (long i = 0; i < share; i++)
        must(send_number(channel, i * cores + (long)core, FOREVER));
    return NULL;
}

static void *consume(void *unused)
{
    long after_last[MOST_CORES] = {0};

    for (long i = 0; i < share; i++) {
        long number = must(receive_number(channel, FOREVER));

        CHECK(number >= after_last[number % cores] && arrivals[number]++ == 0);
        after_last[number % cores] = number + 1;
    }
    return unused;
}

static void share_a_channel(void)
{
    pthread_t producers[MOST_CORES] = {0}, consumers[MOST_CORES] = {0};
    long arrived = 0;

    share = parameter("messages") / cores;
    arrivals = calloc(share, cores);
    channel = must(patina_channel_create(sizeof(long), CAPACITY));
    run_on_each_core(produce, producers);
    run_on_each_core(consume, consumers);
    finish_all(producers);
    finish_all(consumers);
    for (long i = 0; i < share * cores; i++)
        arrived += arrivals[i];
    CHECK(receive_number(channel, NO_WAIT) == -ETIMEDOUT);
    printf("arrived %ld\n", arrived);
}

int main(void)
{
    cores = __builtin_popcountll(janus_cores());
    hand_over_locks();
    share_a_channel();
    return 0;
}
