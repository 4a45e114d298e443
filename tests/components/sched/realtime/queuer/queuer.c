/* Every kind of lock serves equals in turn, the urgent first, at a cost that their number leaves
 * alone. */
#include <patina.h>
#include <semaphore.h>

#include "../scene.h"

enum {
    USUAL = 20,
    FEW = 25,
    MANY = 200,
};

static patina_handle patina_mutex, patina_semaphore;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t semaphore;

static enum kind {
    PATINA_MUTEX,
    MUTEX,
    STREAM,
    RWLOCK,
    PATINA_SEMAPHORE,
    SEMAPHORE,
    KINDS
} kind;
static const char *const names[KINDS] = {"patina_mutex",     "mutex",    "stream", "rwlock",
                                         "patina_semaphore", "semaphore"};

static void lock(void)
{
    if (kind == PATINA_MUTEX)
        CHECK(patina_mutex_lock(patina_mutex, JANUS_FOREVER) == 0);
    else if (kind == MUTEX)
        CHECK(pthread_mutex_lock(&mutex) == 0);
    else if (kind == STREAM)
        flockfile(stdin);
    else if (kind == RWLOCK)
        CHECK(pthread_rwlock_wrlock(&rwlock) == 0);
    else if (kind == PATINA_SEMAPHORE)
        CHECK(patina_semaphore_take(patina_semaphore, JANUS_FOREVER) == 0);
    else
        CHECK(sem_wait(&semaphore) == 0);
}

static void unlock(void)
{
    if (kind == PATINA_MUTEX)
        CHECK(patina_mutex_unlock(patina_mutex) == 0);
    else if (kind == MUTEX)
        CHECK(pthread_mutex_unlock(&mutex) == 0);
    else if (kind == STREAM)
        funlockfile(stdin);
    else if (kind == RWLOCK)
        CHECK(pthread_rwlock_unlock(&rwlock) == 0);
    else if (kind == PATINA_SEMAPHORE)
        CHECK(patina_semaphore_give(patina_semaphore) == 0);
    else
        CHECK(sem_post(&semaphore) == 0);
}

static void nap(void)
{
    sleep_until(janus_now() + 200 * US);
}

static void join_all(pthread_t *threads, int count)
{
    while (count--)
        CHECK(pthread_join(threads[count], NULL) == 0);
}

static volatile int unlocks;
static volatile bool is_over;

static void *hog(void *unused)
{
    while (!is_over && unlocks < 100) {
        lock();
        nap();
        unlocks++;
        unlock();
    }
    return unused;
}

static void an_equal_gets_it_at_the_next_unlock(void)
{
    for (uint32_t core = 0; core < 2; core++) {
        is_over = false;
        unlocks = 0;
        CHECK(janus_create_threads_on(core) == 0);
        pthread_t thread = spawn(hog, NULL);
        while (unlocks < 3)
            sleep_until(janus_now() + 70 * US);
        int before = unlocks;
        lock();
        CHECK(unlocks <= before + 1);
        is_over = true;
        unlock();
        join_all(&thread, 1);
    }
    CHECK(janus_create_threads_on(0) == 0);
}

static char order[16];
static size_t served;

static void *sign(void *letter)
{
    lock();
    order[served++] = (char)(uintptr_t)letter;
    sched_yield_now();
    unlock();
    return NULL;
}

static void the_urgent_go_first_and_equals_in_turn(void)
{
    pthread_t threads[6];

    served = 0;
    lock();
    for (int i = 0; i < 6; i++) {
        take_priority(i == 2 || i == 4 ? USUAL + 1 : USUAL);
        threads[i] = spawn(sign, (void *)(uintptr_t)('a' + i));
        take_priority(USUAL);
        nap();
    }
    /* A change during the wait counts. */
    CHECK(pthread_setschedprio(threads[5], USUAL + 2) == 0);
    unlock();
    sign((void *)'z');
    join_all(threads, 6);
    CHECK(memcmp(order, "fceabdz", 7) == 0);
}

/* Or else each of its critical sections would wait for one of the waiter's. */
static void an_urgent_thread_passes_a_waiter_that_has_yet_to_run(void)
{
    served = 0;
    lock();
    pthread_t thread = spawn(sign, (void *)'a');
    nap();
    take_priority(USUAL + 1);
    unlock();
    sign((void *)'z');
    take_priority(USUAL);
    join_all(&thread, 1);
    CHECK(memcmp(order, kind == SEMAPHORE ? "az" : "za", 2) == 0);
}

static volatile int turns;
static int first_timed_turn;
static uint64_t started, ended;

static void *take_turns(void *unused)
{
    for (int round = 0; round < 3; round++) {
        lock();
        if (++turns == first_timed_turn)
            started = janus_now();
        if (turns == first_timed_turn + FEW)
            ended = janus_now();
        sched_yield_now();
        unlock();
    }
    return unused;
}

static uint64_t cost_among(int count)
{
    pthread_t threads[MANY];

    turns = 0;
    first_timed_turn = count;
    lock();
    for (int i = 0; i < count; i++)
        threads[i] = spawn(take_turns, NULL);
    sleep_until(janus_now() + 30 * MS);
    unlock();
    join_all(threads, count);
    CHECK(turns == 3 * count);
    return (ended - started) / FEW;
}

static void the_cost_does_not_grow(void)
{
    uint64_t few = cost_among(FEW);
    uint64_t many = cost_among(MANY);

    printf("%s: %lu instructions among %d, %lu among %d\n", names[kind], few, FEW, many, MANY);
    CHECK(many <= few + few / 20);
}

static void *count_up(void *counter)
{
    for (int i = 0; i < 2000; i++) {
        lock();
        if (i == 0)
            sched_yield_now();
        ++*(int *)counter;
        unlock();
    }
    return NULL;
}

static uint64_t time_to_count(int count)
{
    pthread_t threads[4];
    int counter = 0;
    uint64_t start = janus_now();

    for (int i = 0; i < count; i++)
        threads[i] = spawn(count_up, &counter);
    join_all(threads, count);
    CHECK(counter == 2000 * count);
    return (janus_now() - start) / count;
}

/* Threads that have once queued up must not go on switching at each unlock. */
static void a_convoy_breaks_up(void)
{
    CHECK(time_to_count(4) < time_to_count(1) * 3 / 2);
}

static void *read_and_sign(void *letter)
{
    CHECK(pthread_rwlock_rdlock(&rwlock) == 0);
    order[served++] = (char)(uintptr_t)letter;
    nap();
    CHECK(pthread_rwlock_unlock(&rwlock) == 0);
    return NULL;
}

static void readers_queue_behind_a_writer_unless_they_read_already_or_are_more_urgent(void)
{
    pthread_t threads[3];

    kind = RWLOCK;
    served = 0;
    CHECK(pthread_rwlock_rdlock(&rwlock) == 0);
    threads[0] = spawn(sign, (void *)'w');
    nap();
    threads[1] = spawn(read_and_sign, (void *)'r');
    nap();
    take_priority(USUAL + 1);
    threads[2] = spawn(read_and_sign, (void *)'u');
    take_priority(USUAL);
    read_and_sign((void *)'z');
    CHECK(pthread_rwlock_unlock(&rwlock) == 0);
    join_all(threads, 3);
    CHECK(memcmp(order, "uzwr", 4) == 0);
}

static void readers_get_in_once_no_writer_is_left(void)
{
    CHECK(pthread_rwlock_wrlock(&rwlock) == 0);
    served = 0;
    pthread_t thread = spawn(read_and_sign, (void *)'r');
    nap();
    CHECK(!pthread_setschedparam(pthread_self(), SCHED_FIFO,
                                 &(struct sched_param){.sched_priority = USUAL}));
    CHECK(pthread_rwlock_unlock(&rwlock) == 0 && served == 0);
    CHECK(pthread_rwlock_tryrdlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0);
    join_all(&thread, 1);
}

int main(void)
{
    patina_mutex = patina_mutex_create();
    patina_semaphore = patina_semaphore_create(1, 1);
    CHECK(sem_init(&semaphore, 0, 1) == 0);
    take_priority(USUAL);
    for (kind = 0; kind < KINDS; kind++) {
        printf("%s\n", names[kind]);
        RUN(an_equal_gets_it_at_the_next_unlock);
        RUN(the_urgent_go_first_and_equals_in_turn);
        RUN(an_urgent_thread_passes_a_waiter_that_has_yet_to_run);
        RUN(the_cost_does_not_grow);
        if (kind <= RWLOCK)
            RUN(a_convoy_breaks_up);
    }
    RUN(readers_queue_behind_a_writer_unless_they_read_already_or_are_more_urgent);
    RUN(readers_get_in_once_no_writer_is_left);
    return 0;
}
