/* POSIX's policies and priority ceilings, among one component's threads. */
#include <interfaces/sched_wait.h>
#include <sched.h>

#include "../scene.h"

enum {
    USUAL = 10,
    SPEC_PRIORITY = 30,
    QUANTUM = 100 * US,
};

static char order[16];
static volatile size_t served;

static void become(int policy, int priority)
{
    const struct sched_param wanted = {.sched_priority = priority};
    struct sched_param seen;
    int seen_policy;

    CHECK(pthread_setschedparam(pthread_self(), policy, &wanted) == 0);
    CHECK(pthread_getschedparam(pthread_self(), &seen_policy, &seen) == 0);
    CHECK(seen_policy == policy && seen.sched_priority == priority);
}

static void *sign(void *letter)
{
    order[served++] = (char)(uintptr_t)letter;
    return NULL;
}

static void expect_order(pthread_t thread, const char *expected)
{
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(served == strlen(expected) && memcmp(order, expected, served) == 0);
    served = 0;
}

static void *report_policy(void *policy)
{
    struct sched_param seen;

    CHECK(pthread_getschedparam(pthread_self(), policy, &seen) == 0);
    return NULL;
}

static void policies_read_back_and_pass_to_new_threads(void)
{
    static const int policies[] = {SCHED_FIFO, SCHED_OTHER, SCHED_RR};

    for (int i = 0, seen = -1; i < 3; i++) {
        become(policies[i], policies[i] == SCHED_OTHER ? 0 : USUAL);
        CHECK(pthread_join(spawn(report_policy, &seen), NULL) == 0 && seen == policies[i]);
    }
}

static void only_round_robin_takes_turns(void)
{
    for (int is_fifo = 0; is_fifo < 2; is_fifo++) {
        become(is_fifo ? SCHED_FIFO : SCHED_RR, USUAL);
        pthread_t thread = spawn(sign, (void *)'b');
        work(20 * QUANTUM);
        sign((void *)'a');
        expect_order(thread, is_fifo ? "ab" : "ba");
    }
}

static void yielding_and_setting_the_policy_go_to_the_back(void)
{
    pthread_t thread = spawn(sign, (void *)'b');

    sched_yield();
    sign((void *)'a');
    expect_order(thread, "ba");
    thread = spawn(sign, (void *)'b');
    become(SCHED_FIFO, USUAL);
    sign((void *)'a');
    expect_order(thread, "ba");
}

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;

static void *lock_and_sign(void *letter)
{
    take_priority(USUAL + 1);
    sleep_until(janus_now() + QUANTUM);
    CHECK(pthread_mutex_lock(&plain) == 0);
    sign(letter);
    CHECK(pthread_mutex_unlock(&plain) == 0);
    return NULL;
}

static void one_that_is_preempted_or_drops_back_stays_in_front(void)
{
    CHECK(pthread_mutex_lock(&plain) == 0);
    pthread_t urgent = spawn(lock_and_sign, (void *)'u');
    sched_yield();
    pthread_t equal = spawn(sign, (void *)'b');
    work(5 * QUANTUM);
    CHECK(pthread_mutex_unlock(&plain) == 0);
    CHECK(pthread_setschedprio(pthread_self(), USUAL + 1) == 0);
    CHECK(pthread_setschedprio(pthread_self(), USUAL) == 0);
    sign((void *)'a');
    CHECK(pthread_join(urgent, NULL) == 0);
    expect_order(equal, "uab");
}

static void init_with_ceiling(pthread_mutex_t *mutex, int ceiling)
{
    pthread_mutexattr_t attributes;
    int seen = 0;

    CHECK(pthread_mutexattr_init(&attributes) == 0);
    CHECK(pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_PROTECT) == 0);
    CHECK(pthread_mutexattr_setprioceiling(&attributes, SPEC_PRIORITY + 1) == EINVAL);
    CHECK(pthread_mutexattr_setprioceiling(&attributes, ceiling) == 0);
    CHECK(pthread_mutexattr_getprotocol(&attributes, &seen) == 0 && seen == PTHREAD_PRIO_PROTECT);
    CHECK(pthread_mutex_init(mutex, &attributes) == 0);
    CHECK(pthread_mutex_getprioceiling(mutex, &seen) == 0 && seen == ceiling);
}

static int running_priority(void)
{
    uint64_t rank = 0, changes = 0;

    CHECK(sched_wait_rank(janus_thread(), &rank, &changes) == 0);
    return 63 - (int)(rank >> 58);
}

static void *sign_at_fifteen(void *letter)
{
    take_priority(15);
    sleep_until(janus_now() + QUANTUM);
    return sign(letter);
}

static void a_ceiling_keeps_rivals_off_the_core(void)
{
    pthread_mutex_t mutex;

    init_with_ceiling(&mutex, 20);
    pthread_t rival = spawn(sign_at_fifteen, (void *)'r');
    sched_yield();
    CHECK(pthread_mutex_lock(&mutex) == 0 && sched_get_priority(janus_thread()) == USUAL);
    work(5 * QUANTUM);
    sign((void *)'a');
    CHECK(pthread_mutex_unlock(&mutex) == 0);
    sign((void *)'b');
    expect_order(rival, "arb");
}

static void ceilings_end_in_any_order(void)
{
    pthread_mutex_t low, high, also_high;
    int before = 0;

    init_with_ceiling(&low, 15);
    init_with_ceiling(&high, 25);
    init_with_ceiling(&also_high, 25);
    CHECK(pthread_mutex_lock(&high) == 0 && pthread_mutex_trylock(&low) == 0);
    CHECK(pthread_mutex_lock(&also_high) == 0 && pthread_mutex_trylock(&high) == EBUSY);
    CHECK(pthread_mutex_unlock(&high) == 0 && running_priority() == 25);
    CHECK(pthread_mutex_unlock(&also_high) == 0 && running_priority() == 15);
    CHECK(pthread_mutex_unlock(&low) == 0 && running_priority() == USUAL);

    take_priority(16);
    CHECK(pthread_mutex_lock(&low) == EINVAL);
    CHECK(pthread_mutex_setprioceiling(&low, 17, &before) == 0 && before == 15);
    CHECK(pthread_mutex_lock(&low) == 0 && running_priority() == 17);
    CHECK(pthread_mutex_unlock(&low) == 0);
    take_priority(USUAL);
    CHECK(sched_wait_enter_ceiling(SPEC_PRIORITY + 1) == -EPERM);
    CHECK(sched_wait_leave_ceiling(SPEC_PRIORITY + 1) == -EPERM);
}

static void *end_holding(void *mutex)
{
    CHECK(running_priority() == USUAL);
    CHECK(!mutex || pthread_mutex_lock(mutex) == 0);
    return NULL;
}

static void a_ceiling_ends_with_its_thread(void)
{
    pthread_mutex_t mutex;

    init_with_ceiling(&mutex, 20);
    CHECK(pthread_join(spawn(end_holding, &mutex), NULL) == 0);
    sched_yield();
    CHECK(pthread_join(spawn(end_holding, NULL), NULL) == 0);
}

int main(void)
{
    RUN(policies_read_back_and_pass_to_new_threads);
    RUN(only_round_robin_takes_turns);
    RUN(yielding_and_setting_the_policy_go_to_the_back);
    RUN(one_that_is_preempted_or_drops_back_stays_in_front);
    RUN(a_ceiling_keeps_rivals_off_the_core);
    RUN(ceilings_end_in_any_order);
    RUN(a_ceiling_ends_with_its_thread);
    return 0;
}
