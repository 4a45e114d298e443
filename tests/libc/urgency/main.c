#include <interfaces/sched.h>
#include <interfaces/sched_wait.h>
#include <semaphore.h>

#include "suites.h"

enum {
    CEILING = 40, /* as in the spec */
};

static int priority_of(pthread_t thread)
{
    struct sched_param parameter;
    int policy;

    CHECK(pthread_getschedparam(thread, &policy, &parameter) == 0);
    return parameter.sched_priority;
}

static int set(int policy, int priority)
{
    return pthread_setschedparam(pthread_self(), policy,
                                 &(struct sched_param){.sched_priority = priority});
}

static void priorities_reach_the_scheduler(void)
{
    CHECK(priority_of(pthread_self()) == CEILING);
    CHECK(set(SCHED_FIFO, 7) == 0 && sched_get_priority(janus_thread()) == 7);
    CHECK(set(SCHED_OTHER, 0) == 0 && priority_of(pthread_self()) == 0);
    CHECK(sched_get_priority(janus_thread()) == 1);
    CHECK(set(SCHED_RR, CEILING) == 0 && set(SCHED_RR, CEILING + 1) == EPERM);
    CHECK(set(SCHED_RR, 0) == EINVAL && set(SCHED_RR, -1) == EINVAL && set(99, 5) == EINVAL);
    CHECK(pthread_setschedprio(pthread_self(), 63) == EINVAL);
    CHECK(priority_of(pthread_self()) == CEILING);
    CHECK(sched_get_priority_min(SCHED_FIFO) == 1 && sched_get_priority_max(SCHED_RR) == CEILING);
    CHECK_FAILS(sched_get_priority_max(99), EINVAL);
}

static uint64_t own_rank(void)
{
    uint64_t rank = 0;

    must(sched_wait_rank(janus_thread(), &rank, &(uint64_t){0}));
    return rank;
}

static void *report_and_change(void *thread)
{
    uint64_t rank = own_rank();

    if (thread)
        *(uint32_t *)thread = janus_thread();
    run_at(3);
    must(sched_set_deadline(janus_thread(), in(MS)));
    return (void *)rank;
}

static void new_threads_take_their_creators_priority(void)
{
    uint32_t first = 0, reused = 0;

    for (int priority = 10; priority <= CEILING; priority += 10) {
        run_at(priority);
        uint64_t rank = own_rank();

        must(sched_set_deadline(janus_thread(), in(MS)));
        CHECK((uint64_t)finish(start(report_and_change, first ? &reused : &first)) == rank);
        must(sched_set_deadline(janus_thread(), FOREVER));
    }
    CHECK(reused == first);
}

static void *must_not_run(void *unused)
{
    CHECK(false);
    return unused;
}

static void explicit_attributes(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    run_at(12);
    uint64_t rank = own_rank();
    run_at(MIDDLE);
    pthread_attr_init(&attributes);
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedparam(&attributes, &(struct sched_param){.sched_priority = CEILING + 1});
    /* More often than there are threads. */
    for (int i = 0; i < 20; i++)
        CHECK(pthread_create(&thread, &attributes, must_not_run, NULL) == EPERM);
    CHECK((uint64_t)finish(start_at(12, report_and_change, 0)) == rank);
}

static pthread_mutex_t mutex;
static pthread_cond_t condition;
static sem_t semaphore;
static char order[8];

static void *await_condition(void *letter)
{
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_cond_wait(&condition, &mutex) == 0);
    order[strlen(order)] = (char)(long)letter;
    CHECK(pthread_mutex_unlock(&mutex) == 0);
    return NULL;
}

static void *await_semaphore(void *letter)
{
    CHECK(sem_wait(&semaphore) == 0);
    order[strlen(order)] = (char)(long)letter;
    return NULL;
}

static void the_most_urgent_is_woken_first(void)
{
    const int priorities[] = {32, 34, 32, 31, 33};
    pthread_t threads[5];

    for (int way = 0; way < 3; way++) {
        memset(order, 0, sizeof(order));
        for (int i = 0; i < 5; i++)
            threads[i] = start_at(priorities[i], way ? await_condition : await_semaphore, 'a' + i);
        CHECK(pthread_setschedprio(threads[3], 35) == 0);
        for (size_t i = 0; way < 2 && i < 5; i++)
            CHECK(strlen(order) == i &&
                  !(way ? pthread_cond_signal(&condition) : sem_post(&semaphore)));
        pthread_cond_broadcast(&condition);
        CHECK(strcmp(order, "dbeac") == 0);
        for (int i = 0; i < 5; i++)
            finish(threads[i]);
    }
}

int main(void)
{
    RUN(priorities_reach_the_scheduler);
    RUN(new_threads_take_their_creators_priority);
    RUN(explicit_attributes);
    RUN(the_most_urgent_is_woken_first);
    run_owner_checks();
    return 0;
}
