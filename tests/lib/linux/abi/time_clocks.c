/* Clocks and sleeps, through the vDSO and without it. */
/* Also built with: musl */
#include <sys/auxv.h>
#include <sys/timex.h>

#include "signal_support.h"

static int64_t ask_clock(clockid_t clock)
{
    struct timespec time;

    return syscall(SYS_clock_gettime, clock, &time) ? -1 : time.tv_sec * SECOND + time.tv_nsec;
}

static void compare_both_ways(void)
{
    static const clockid_t clocks[] = {0, 1, 2, 3, 4, 5, 6, 7, 11};

    SHOW(getauxval(AT_SYSINFO_EHDR) != 0);
    for (size_t i = 0; i < sizeof clocks / sizeof *clocks; i++) {
        struct timespec own, asked;
        int faults = 0;

        for (int round = 0; round < 200; round++) {
            const int64_t before = ask_clock(clocks[i]), between = read_clock(clocks[i]);

            faults += before < 0 || between < before || ask_clock(clocks[i]) < between;
        }
        faults += clock_getres(clocks[i], &own) || syscall(SYS_clock_getres, clocks[i], &asked) ||
                  memcmp(&own, &asked, sizeof own) != 0 || clock_getres(clocks[i], NULL);
        printf("clock %d: %d faults\n", clocks[i], faults);
    }
}

static void compare_units(void)
{
    int faults = 0;

    for (int round = 0; round < 200; round++) {
        const int64_t coarse = ask_clock(CLOCK_REALTIME_COARSE), before = ask_clock(CLOCK_REALTIME);
        struct timeval dates[2];
        time_t seconds[2];

        gettimeofday(&dates[0], NULL);
        syscall(SYS_gettimeofday, &dates[1], NULL);
        faults += time(&seconds[0]) != seconds[0];
        faults += syscall(SYS_time, &seconds[1]) != seconds[1];
        const int64_t after = ask_clock(CLOCK_REALTIME);

        for (int i = 0; i < 2; i++) {
            const int64_t microseconds = dates[i].tv_sec * 1000000 + dates[i].tv_usec;

            faults += microseconds < before / 1000 || microseconds > after / 1000 ||
                      seconds[i] < coarse / SECOND || seconds[i] > after / SECOND;
        }
    }
    printf("units: %d faults\n", faults);
    SHOW(time(NULL) > 1700000000);
}

static void check_arguments(void)
{
    struct timespec time = {0, 1};

    SHOW(clock_gettime(10, &time));
    SHOW(clock_gettime(32, &time));
    SHOW(clock_getres(99, &time));
    SHOW(clock_gettime(~30000 * 8 + 2, &time));
    SHOW(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, 8));
    SHOW(syscall(SYS_gettimeofday, NULL, 8));
    SHOW(syscall(SYS_time, 8));
    SHOW(nanosleep(&(struct timespec){0, SECOND}, NULL));
    SHOW(nanosleep(&(struct timespec){-1, 0}, NULL));
    SHOW(nanosleep(&(struct timespec){0, 0}, NULL));
    SHOW(syscall(SYS_nanosleep, 8, NULL));
    SHOW(syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC_RAW, 0, &time, NULL));
    SHOW(syscall(SYS_clock_nanosleep, CLOCK_THREAD_CPUTIME_ID, 0, &time, NULL));
    SHOW(syscall(SYS_clock_nanosleep, -2, 0, &time, NULL));
    SHOW(syscall(SYS_clock_nanosleep, 99, 0, &time, NULL));
    SHOW(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &time, NULL));
    SHOW(syscall(SYS_adjtimex, &(struct timex){0}) >= 0);
}

static void *spin(void *argument)
{
    for (;;)
        __asm__ volatile("pause");
    return argument;
}

static void sleep_on(clockid_t clock)
{
    const int64_t start = read_clock(clock), span = 5L * MILLISECOND, end = start + 3 * span;
    const int relative = clock_nanosleep(clock, 0, &(struct timespec){0, span}, NULL);
    const int64_t middle = read_clock(clock);
    const int absolute =
        clock_nanosleep(clock, TIMER_ABSTIME, &(struct timespec){end / SECOND, end % SECOND}, NULL);

    printf("sleeps: %d and %d, in full: %d and %d\n", relative, absolute, middle - start >= span,
           read_clock(clock) >= end);
}

static void sleep_while_another_works(void)
{
    pthread_t thread;
    clockid_t threads_clock, processes_clock;

    pthread_create(&thread, NULL, spin, NULL);
    SHOW(pthread_getcpuclockid(thread, &threads_clock));
    SHOW(clock_getcpuclockid(getpid(), &processes_clock));
    sleep_on(CLOCK_PROCESS_CPUTIME_ID);
    sleep_on(threads_clock);
    const int64_t parts = read_clock(threads_clock) + read_clock(CLOCK_THREAD_CPUTIME_ID);

    SHOW(read_clock(processes_clock) >= parts);
}

static void interrupt_sleeps(void)
{
    struct timespec left = {0, 0};

    handle(SIGALRM, do_nothing, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    SHOW(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){INT64_MAX, 0}, &left));
    SHOW(left.tv_sec);
    SHOW(nanosleep(&(struct timespec){1000, 0}, &left));
    SHOW(left.tv_sec > 900 && left.tv_sec < 1001);
    SHOW(clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &(struct timespec){1000, 0}, &left));
    SHOW(left.tv_sec > 900 && left.tv_sec < 1001);
    SHOW(syscall(SYS_nanosleep, &left, 8));
}

int main(void)
{
    compare_both_ways();
    compare_units();
    check_arguments();
    sleep_on(CLOCK_MONOTONIC);
    sleep_on(CLOCK_REALTIME);
    sleep_on(CLOCK_BOOTTIME);
    IN_CHILD(sleep_while_another_works);
    IN_CHILD(interrupt_sleeps);
    return 0;
}
