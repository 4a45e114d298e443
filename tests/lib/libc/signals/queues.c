/* What waits, in which order, and up to which limit. */
#include "shared.h"

enum {
    KINDS = 4,
    STEPS = 4000,
    SENT = 2000,
    TAKERS = 3,
};

static const struct timespec no_time;

static int send(int number, int value)
{
    return sigqueue(getpid(), number, (union sigval){.sival_int = value});
}

/* Against a model: the lowest number first, real-time signals in order, and the others merged. */
static void random_sends_and_takes(void)
{
    const int numbers[KINDS] = {SIGUSR1, SIGUSR2, SIGRTMIN, SIGRTMAX};
    int sent[KINDS] = {0}, taken[KINDS] = {0};
    unsigned seed = 1;
    siginfo_t information;

    for (int kind = 0; kind < KINDS; kind++)
        mask(SIG_BLOCK, numbers[kind]);
    for (int step = 0; step < STEPS; step++) {
        int kind = rand_r(&seed) % KINDS, wanted = rand_r(&seed) % (1 << KINDS), expected = -1;
        sigset_t set;

        if (rand_r(&seed) % 2) {
            CHECK(send(numbers[kind], sent[kind]) == 0);
            sent[kind] += numbers[kind] >= SIGRTMIN || sent[kind] == taken[kind];
            continue;
        }
        sigemptyset(&set);
        for (kind = KINDS - 1; kind >= 0; kind--) {
            if (wanted >> kind & 1) {
                sigaddset(&set, numbers[kind]);
                expected = sent[kind] > taken[kind] ? kind : expected;
            }
        }
        if (expected < 0) {
            CHECK_FAILS(sigtimedwait(&set, &information, &no_time), EAGAIN);
            continue;
        }
        CHECK(sigtimedwait(&set, &information, &no_time) == numbers[expected]);
        CHECK(information.si_code == SI_QUEUE && information.si_int == taken[expected]++);
    }
    /* Ignoring drops what is left, or else unblocking would be fatal. */
    for (int kind = 0; kind < KINDS; kind++) {
        CHECK(signal(numbers[kind], SIG_IGN) != SIG_ERR && signal(numbers[kind], SIG_DFL));
        mask(SIG_UNBLOCK, numbers[kind]);
    }
}

static void queue_has_its_stated_limit(void)
{
    long most = sysconf(_SC_SIGQUEUE_MAX);

    catch_signal(SIGRTMIN, 0);
    mask(SIG_BLOCK, SIGRTMIN);
    for (int i = 0; i < most; i++)
        CHECK(send(SIGRTMIN, i) == 0);
    CHECK_FAILS(send(SIGRTMIN, 0), EAGAIN);
    mask(SIG_UNBLOCK, SIGRTMIN);
    CHECK(handled == most && last_signal.si_int == most - 1 && send(SIGRTMIN, 0) == 0);
}

static atomic_char arrivals[SENT];

static void *take_until_negative(void *unused)
{
    sigset_t set = only(SIGRTMIN);
    siginfo_t information;

    announce();
    while (sigwaitinfo(&set, &information) == SIGRTMIN && information.si_int >= 0)
        arrivals[information.si_int]++;
    return unused;
}

static void several_waiters_take_each_signal_once(void)
{
    pthread_t takers[TAKERS];

    mask(SIG_BLOCK, SIGRTMIN);
    for (int i = 0; i < TAKERS; i++)
        takers[i] = start(take_until_negative, NULL);
    for (int i = 0; i < SENT + TAKERS; i++)
        CHECK(send(SIGRTMIN, i < SENT ? i : -1) == 0);
    for (int i = 0; i < TAKERS; i++)
        join(takers[i]);
    for (int i = 0; i < SENT; i++)
        CHECK(arrivals[i] == 1);
    mask(SIG_UNBLOCK, SIGRTMIN);
}

static void nothing_stops_a_component(void)
{
    CHECK_FAILS(raise(SIGSTOP), ENOTSUP);
    CHECK(raise(SIGTSTP) == 0);
    CHECK_FAILS(kill(-1, SIGKILL), ESRCH);
}

void run_queue_checks(void)
{
    RUN(random_sends_and_takes);
    RUN(queue_has_its_stated_limit);
    RUN(several_waiters_take_each_signal_once);
    RUN(nothing_stops_a_component);
}
