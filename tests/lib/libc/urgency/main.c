#define _GNU_SOURCE
#include <interfaces/sched.h>
#include <interfaces/sched_wait.h>
#include <semaphore.h>
#include <unistd.h>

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
    CHECK(set(SCHED_FIFO, 80) == EPERM && pthread_setschedprio(pthread_self(), 63) == EPERM);
    CHECK(set(SCHED_FIFO, 99) == EPERM && pthread_setschedprio(pthread_self(), 100) == EINVAL);
    CHECK(priority_of(pthread_self()) == CEILING);
    CHECK(sched_get_priority_min(SCHED_FIFO) == 1 && sched_get_priority_max(SCHED_RR) == CEILING);
    CHECK_FAILS(sched_get_priority_max(99), EINVAL);
}

static void *schedule_as_a_process(void *unused)
{
    struct sched_param parameter = {.sched_priority = 9};

    CHECK(sched_setscheduler(0, SCHED_FIFO, &parameter) == 0);
    CHECK(sched_getscheduler(0) == SCHED_FIFO && sched_get_priority(janus_thread()) == 9);
    parameter.sched_priority = 8;
    CHECK(sched_setparam(gettid(), &parameter) == 0 && sched_getscheduler(0) == SCHED_FIFO);
    CHECK(sched_getscheduler(getpid()) == SCHED_RR);
    CHECK(sched_getparam(getpid(), &parameter) == 0 && parameter.sched_priority == CEILING);
    CHECK(sched_getparam(0, &parameter) == 0 && parameter.sched_priority == 8);
    parameter.sched_priority = 80;
    CHECK_FAILS(sched_setscheduler(0, SCHED_FIFO, &parameter), EPERM);
    CHECK_FAILS(sched_setparam(0, &parameter), EPERM);
    CHECK_FAILS(sched_setparam(0, NULL), EINVAL);
    CHECK_FAILS(sched_getscheduler(-1), EINVAL);
    CHECK_FAILS(sched_getscheduler(2), ESRCH); /* the scheduler's own */
    return unused;
}

static void process_calls_act_on_one_thread(void)
{
    finish(start(schedule_as_a_process, NULL));
}

static bool is_named(pthread_t thread, const char *expected)
{
    char name[16];

    return pthread_getname_np(thread, name, sizeof(name)) == 0 && strcmp(name, expected) == 0;
}

static void *await_name(void *renamed)
{
    CHECK(sem_wait(renamed) == 0 && is_named(pthread_self(), "worker"));
    return NULL;
}

static void threads_have_names(void)
{
    pthread_t self = pthread_self();
    sem_t renamed;

    CHECK(sem_init(&renamed, 0, 0) == 0 && is_named(self, "urgency"));
    CHECK(pthread_setname_np(self, "fifteen letters") == 0);
    CHECK(pthread_setname_np(self, "sixteen letters!") == ERANGE);
    CHECK(pthread_getname_np(self, (char[15]){0}, 15) == ERANGE);
    for (int round = 0; round < 2; round++) {
        pthread_t thread = start(await_name, &renamed);

        CHECK(is_named(thread, "fifteen letters") && pthread_setname_np(thread, "worker") == 0);
        CHECK(sem_post(&renamed) == 0 && is_named(self, "fifteen letters"));
        finish(thread);
    }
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
    RUN(process_calls_act_on_one_thread);
    RUN(threads_have_names);
    RUN(new_threads_take_their_creators_priority);
    RUN(explicit_attributes);
    RUN(the_most_urgent_is_woken_first);
    run_owner_checks();
    return 0;
}
