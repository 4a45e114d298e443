/* alarm, interval timers, POSIX timers and the limit on CPU time. */
#include "signal_support.h"

static volatile pid_t taker;
static volatile int count;

static void note(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info, (void)context;
    taker = gettid();
    count++;
}

static void *spin_until_three(void *argument)
{
    while (count < 3)
        continue;
    return argument;
}

static void tell_alarm(void)
{
    SHOW(alarm(0) > 900);
}

static void use_alarms(void)
{
    struct itimerval value;

    SHOW(alarm(1000));
    IN_CHILD(tell_alarm);
    tell_alarm();
    SHOW(setitimer(3, &(struct itimerval){0}, NULL));
    SHOW(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 1000000}}, NULL));
    SHOW(getitimer(-1, &value));
    mask(SIG_BLOCK, SIGALRM);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 1}}, NULL);
    for (int i = 0; i < 3; i++)
        SHOW(await(SIGALRM).si_code);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, &value);
    SHOW(value.it_interval.tv_usec);
    getitimer(ITIMER_REAL, &value);
    SHOW(value.it_interval.tv_usec + value.it_value.tv_usec);
}

static void die_of_alarm(void)
{
    ualarm(1000, 0);
    spin_until_three(NULL);
}

/* The timers lie idle during the sleep, and must count again after it. */
static void count_cpu_time(void)
{
    for (int which = ITIMER_VIRTUAL; which <= ITIMER_PROF; which++) {
        handle(which == ITIMER_PROF ? SIGPROF : SIGVTALRM, note, 0);
        count = 0;
        setitimer(which, &(struct itimerval){{0, 5000}, {0, 30000}}, NULL);
        usleep(60000);
        spin_until_three(NULL);
        setitimer(which, &(struct itimerval){0}, NULL);
        printf("timer %d has run out three times\n", which);
    }
}

static int make_timer(clockid_t clock, int how, int signal)
{
    struct sigevent event = {.sigev_notify = how, .sigev_signo = signal, .sigev_value = {42}};
    int timer;

    event._sigev_un._tid = gettid();
    return syscall(SYS_timer_create, clock, &event, &timer) ? -1 : timer;
}

static long set_timer(int timer, int flags, int64_t first, int64_t period)
{
    const struct itimerspec setting = {{period / SECOND, period % SECOND},
                                       {first / SECOND, first % SECOND}};

    return syscall(SYS_timer_settime, timer, flags, &setting, NULL);
}

static long seconds_left(int timer)
{
    struct itimerspec setting;

    return syscall(SYS_timer_gettime, timer, &setting) ?: setting.it_value.tv_sec;
}

static void check_arguments(void)
{
    SHOW(make_timer(99, SIGEV_SIGNAL, 40));
    SHOW(make_timer(CLOCK_MONOTONIC_RAW, SIGEV_SIGNAL, 40));
    SHOW(make_timer(CLOCK_MONOTONIC, SIGEV_SIGNAL, 65));
    SHOW(make_timer(CLOCK_MONOTONIC, 7, 40));
    SHOW(syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, 8));
    const int timer = make_timer(CLOCK_MONOTONIC, SIGEV_NONE, 0);

    SHOW(set_timer(timer, 0, -1, 0));
    SHOW(set_timer(timer, 0, 1000L * SECOND, 0));
    SHOW(seconds_left(timer) > 900);
    SHOW(set_timer(timer, TIMER_ABSTIME, 1, 0));
    SHOW(seconds_left(timer));
    SHOW(syscall(SYS_timer_delete, timer));
    SHOW(syscall(SYS_timer_delete, timer));
    SHOW(syscall(SYS_timer_getoverrun, -1));
    SHOW(seconds_left(timer));
}

static void count_overruns(void)
{
    const int timer = make_timer(CLOCK_REALTIME, SIGEV_SIGNAL, 40);

    mask(SIG_BLOCK, 40);
    set_timer(timer, TIMER_ABSTIME, read_clock(CLOCK_REALTIME) - 5500L * SECOND, 1000L * SECOND);
    const siginfo_t info = await(40);

    printf("code %d, value %d, overruns %d, its id %d\n", info.si_code, info.si_int,
           info.si_overrun, info.si_timerid == timer);
    SHOW(syscall(SYS_timer_getoverrun, timer));
    SHOW(seconds_left(timer) / 100);
    set_timer(timer, 0, 1, 1);
    for (int i = 0; i < 3; i++)
        SHOW(await(40).si_overrun > 0);
}

static void run_many(void)
{
    enum {
        MANY = 40
    };
    int timers[MANY], strays = 0;

    mask(SIG_BLOCK, SIGUSR1);
    for (int i = 0; i < MANY; i++)
        timers[i] = make_timer(CLOCK_MONOTONIC, SIGEV_SIGNAL, SIGUSR1);
    for (int i = 0; i < MANY; i++)
        set_timer(timers[i], TIMER_ABSTIME, 1 + i, 0);
    for (int i = 0; i < MANY; i++)
        strays += await(SIGUSR1).si_timerid != timers[i];
    printf("%d out of turn, pending %#lx\n", strays, pending_now());
}

static void *profile_itself(void *timer)
{
    *(int *)timer = make_timer(CLOCK_THREAD_CPUTIME_ID, SIGEV_THREAD_ID, SIGPROF);
    set_timer(*(int *)timer, 0, MILLISECOND, MILLISECOND);
    spin_until_three(NULL);
    SHOW(taker == gettid());
    return NULL;
}

static void signal_one_thread(void)
{
    pthread_t thread;
    int timer;

    handle(SIGPROF, note, SA_RESTART);
    pthread_create(&thread, NULL, profile_itself, &timer);
    pthread_join(thread, NULL);
    while (set_timer(timer, 0, MILLISECOND, 0) == 0)
        sched_yield();
    printf("after its thread's end: errno %d\n", errno);
}

static void outlast_being_ignored(void)
{
    signal(SIGUSR1, SIG_IGN);
    set_timer(make_timer(CLOCK_MONOTONIC, SIGEV_SIGNAL, SIGUSR1), 0, 1, MILLISECOND);
    usleep(5000);
    handle(SIGUSR1, note, 0);
    spin_until_three(NULL);
}

static void run_anew(void)
{
    alarm(1000);
    set_timer(make_timer(CLOCK_MONOTONIC, SIGEV_SIGNAL, SIGKILL), 0, 1000L * SECOND, 0);
    execl("/proc/self/exe", "anew", "anew", NULL);
}

static void use_up_cpu_time(void)
{
    spin_until_three(NULL);
}

/* A limit of 0 has been reached at once, and a child inherits it. */
static void limit_cpu_time(void)
{
    struct rlimit limit = {0, 1};

    mask(SIG_BLOCK, SIGXCPU);
    setrlimit(RLIMIT_CPU, &limit);
    while (!pending_now())
        continue;
    getrlimit(RLIMIT_CPU, &limit);
    printf("code %d, the soft limit is now %lu\n", await(SIGXCPU).si_code, limit.rlim_cur);
    IN_CHILD(use_up_cpu_time);
}

int main(int words, char **word)
{
    (void)word;
    if (words > 1) {
        tell_alarm();
        SHOW(seconds_left(0));
        return 0;
    }
    IN_CHILD(use_alarms);
    IN_CHILD(die_of_alarm);
    IN_CHILD(count_cpu_time);
    IN_CHILD(check_arguments);
    IN_CHILD(count_overruns);
    IN_CHILD(run_many);
    IN_CHILD(signal_one_thread);
    IN_CHILD(outlast_being_ignored);
    IN_CHILD(run_anew);
    IN_CHILD(limit_cpu_time);
    return 0;
}
