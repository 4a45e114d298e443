/* Timers and CPU clocks. Nothing here may happen early, and all may happen late. */
#define _GNU_SOURCE
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#include "shared.h"

static const long MILLISECOND = 1000000, SECOND = 1000000000;

static long read_clock(clockid_t clock)
{
    struct timespec time;

    CHECK(clock_gettime(clock, &time) == 0);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static timer_t start_timer(clockid_t clock, struct sigevent event, long first, long period)
{
    timer_t timer;

    CHECK(timer_create(clock, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, period}, {0, first}}, NULL) == 0);
    return timer;
}

static struct sigevent by_signal(int number)
{
    return (struct sigevent){.sigev_signo = number, .sigev_value.sival_int = 7};
}

static void alarms(void)
{
    struct itimerval left;
    long start = read_clock(CLOCK_MONOTONIC);

    catch_signal(SIGALRM, 0);
    CHECK(alarm(7200) == 0 && getitimer(ITIMER_REAL, &left) == 0 && left.it_value.tv_sec > 3600);
    CHECK(alarm(0) > 3600 && ualarm(5000, 0) == 0);
    AWAIT(handled);
    CHECK(read_clock(CLOCK_MONOTONIC) >= start + 5 * MILLISECOND && alarm(0) == 0);
    CHECK_FAILS(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1000000}}, NULL),
                EINVAL);
}

static void interval_timers_repeat(void)
{
    const int numbers[] = {SIGALRM, SIGVTALRM, SIGPROF};

    for (int which = ITIMER_REAL; which <= ITIMER_PROF; which++) {
        clockid_t clock = which == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID;
        long start = read_clock(clock);

        catch_signal(numbers[which], 0);
        CHECK(setitimer(which, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL) == 0);
        while (handled < 3)
            sched_yield();
        CHECK(setitimer(which, &(struct itimerval){0}, NULL) == 0);
        CHECK(read_clock(clock) >= start + 6 * MILLISECOND);
    }
}

static void overruns_count_what_was_missed(void)
{
    sigset_t set = only(SIGRTMIN);
    siginfo_t information;

    mask(SIG_BLOCK, SIGRTMIN);
    long start = read_clock(CLOCK_MONOTONIC);
    timer_t timer = start_timer(CLOCK_REALTIME, by_signal(SIGRTMIN), 1000, 1000);

    CHECK(usleep(5000) == 0 && sigwaitinfo(&set, &information) == SIGRTMIN);
    long most = (read_clock(CLOCK_MONOTONIC) - start) / 1000;
    CHECK(information.si_code == SI_TIMER && information.si_int == 7);
    CHECK(information.si_overrun >= 4999 && information.si_overrun < most);
    CHECK(timer_getoverrun(timer) == information.si_overrun);

    /* Its next signal goes with it. */
    CHECK(usleep(1000) == 0 && timer_delete(timer) == 0);
    CHECK_FAILS(sigtimedwait(&set, NULL, &(struct timespec){0}), EAGAIN);
    CHECK_FAILS(timer_delete(timer), EINVAL);
    mask(SIG_UNBLOCK, SIGRTMIN);
}

static void absolute_and_silent_timers(void)
{
    long end = read_clock(CLOCK_REALTIME) + 3 * MILLISECOND;
    struct itimerspec setting = {.it_value = {end / SECOND, end % SECOND}};
    timer_t timer =
        start_timer(CLOCK_REALTIME, (struct sigevent){.sigev_notify = SIGEV_NONE}, 0, 0);

    CHECK(timer_settime(timer, TIMER_ABSTIME, &setting, NULL) == 0);
    AWAIT(timer_gettime(timer, &setting) == 0 && setting.it_value.tv_nsec == 0);
    CHECK(read_clock(CLOCK_REALTIME) >= end && timer_delete(timer) == 0);
}

static void post(union sigval semaphore)
{
    CHECK(sem_post(semaphore.sival_ptr) == 0);
}

/* More rounds than the component has threads, so none may be left behind. */
static void timers_with_threads(void)
{
    static sem_t fired;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = post,
                             .sigev_value.sival_ptr = &fired};

    CHECK(sem_init(&fired, 0, 0) == 0);
    for (int round = 0; round < 40; round++) {
        timer_t timer = start_timer(CLOCK_MONOTONIC, event, MILLISECOND, 0), unmade;

        CHECK_FAILS(timer_create(77, &event, &unmade), EINVAL);
        CHECK(sem_wait(&fired) == 0 && timer_delete(timer) == 0);
    }
}

static void timers_have_their_stated_limit(void)
{
    long most = sysconf(_SC_TIMER_MAX), made = 0;
    timer_t *timers = calloc(most + 1, sizeof(*timers));

    CHECK(timers);
    while (made <= most && timer_create(CLOCK_MONOTONIC, NULL, &timers[made]) == 0)
        made++;
    CHECK(errno == EAGAIN && made == most);
    while (made)
        CHECK(timer_delete(timers[--made]) == 0);
    free(timers);
}

static void *work_then_wait(void *semaphore)
{
    timer_t timer = start_timer(CLOCK_THREAD_CPUTIME_ID, by_signal(SIGUSR1), 20 * MILLISECOND, 0);

    while (!handled)
        sched_yield();
    CHECK(read_clock(CLOCK_THREAD_CPUTIME_ID) >= 20 * MILLISECOND && timer_delete(timer) == 0);
    announce();
    CHECK(sem_wait(semaphore) == 0);
    return NULL;
}

static void *read_own_clock(void *result)
{
    *(long *)result = read_clock(CLOCK_THREAD_CPUTIME_ID);
    announce();
    return NULL;
}

static void cpu_clocks_count_each_thread(void)
{
    long before = read_clock(CLOCK_PROCESS_CPUTIME_ID), used, of_next;
    clockid_t clock;
    sem_t done;

    CHECK(sem_init(&done, 0, 0) == 0);
    catch_signal(SIGUSR1, SA_RESTART);
    pthread_t thread = start(work_then_wait, &done);

    /* Once it waits, its clock stands. */
    CHECK(pthread_getcpuclockid(thread, &clock) == 0);
    do
        used = read_clock(clock);
    while (usleep(2000), read_clock(clock) != used);
    CHECK(used >= 20 * MILLISECOND && read_clock(CLOCK_PROCESS_CPUTIME_ID) >= before + used);
    CHECK(sem_post(&done) == 0);
    join(thread);

    /* The next pthread runs on the same thread, and starts from zero. */
    before = read_clock(CLOCK_MONOTONIC);
    join(start(read_own_clock, &of_next));
    CHECK(of_next < used || of_next <= read_clock(CLOCK_MONOTONIC) - before);
}

static void all_ways_to_ask_agree(void)
{
    struct rusage usage;
    struct tms ticks;
    long before = read_clock(CLOCK_PROCESS_CPUTIME_ID), by_clock = clock();

    CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && times(&ticks) > 0);
    long after = read_clock(CLOCK_PROCESS_CPUTIME_ID), tick = SECOND / sysconf(_SC_CLK_TCK);
    long by_usage = usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec;

    CHECK(before > 20 * MILLISECOND && before / 1000 <= by_clock && by_clock <= by_usage);
    CHECK(by_usage <= after / 1000 && ticks.tms_stime == 0 && ticks.tms_cutime == 0);
    CHECK(before / tick <= ticks.tms_utime && ticks.tms_utime <= after / tick);
}

void run_timer_checks(void)
{
    RUN(alarms);
    RUN(interval_timers_repeat);
    RUN(overruns_count_what_was_missed);
    RUN(absolute_and_silent_timers);
    RUN(timers_have_their_stated_limit);
    RUN(timers_with_threads);
    RUN(cpu_clocks_count_each_thread);
    RUN(all_ways_to_ask_agree);
}
