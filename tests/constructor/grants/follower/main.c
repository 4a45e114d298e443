/* Waits in every way for a date half a second ahead, which the setter moves away and then passes.
 */
#include <errno.h>
#include <interfaces/system.h>
#include <janus/self.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

static struct timespec date;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t being_read = PTHREAD_RWLOCK_INITIALIZER;

static void by_sleep(void)
{
    CHECK(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &date, NULL) == 0);
}

static void by_condition(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&condition, &mutex, &date) == ETIMEDOUT);
}

static void by_semaphore(void)
{
    sem_t semaphore;

    sem_init(&semaphore, 0, 0);
    CHECK(sem_timedwait(&semaphore, &date) < 0 && errno == ETIMEDOUT);
}

static void by_mutex(void)
{
    CHECK(pthread_mutex_timedlock(&held, &date) == ETIMEDOUT);
}

static void by_rwlock(void)
{
    CHECK(pthread_rwlock_timedwrlock(&being_read, &date) == ETIMEDOUT);
}

static void await_timer(int number, int flags, struct timespec time)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    timer_t timer;
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    CHECK(timer_create(CLOCK_REALTIME, &event, &timer) == 0);
    CHECK(timer_settime(timer, flags, &(struct itimerspec){.it_value = time}, NULL) == 0);
    CHECK(sigwaitinfo(&wanted, NULL) == number);
}

static void by_timer(void)
{
    await_timer(SIGUSR1, TIMER_ABSTIME, date);
}

static ssize_t read_timerfd(int flags, struct timespec time)
{
    const int timer = timerfd_create(CLOCK_REALTIME, 0);
    uint64_t count;

    CHECK(timerfd_settime(timer, flags, &(struct itimerspec){.it_value = time}, NULL) == 0);
    return read(timer, &count, sizeof count);
}

static void by_timerfd(void)
{
    CHECK(read_timerfd(TFD_TIMER_ABSTIME, date) == sizeof(uint64_t));
}

/* It hears of the first setting, and then waits as the others do. */
static void by_cancelled_timerfd(void)
{
    CHECK_FAILS(read_timerfd(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, date), ECANCELED);
    CHECK(time(NULL) < date.tv_sec);
    by_sleep();
}

static void by_relative_timer(void)
{
    await_timer(SIGUSR2, 0, (struct timespec){.tv_sec = 6});
}

static void by_relative_sleep(void)
{
    CHECK(clock_nanosleep(CLOCK_REALTIME, 0, &(struct timespec){.tv_sec = 6}, NULL) == 0);
}

static struct way {
    const char *name;
    void (*wait)(void);
    pthread_t thread;
} ways[] = {
    {"sleep", by_sleep, 0},
    {"condition", by_condition, 0},
    {"semaphore", by_semaphore, 0},
    {"mutex", by_mutex, 0},
    {"rwlock", by_rwlock, 0},
    {"timer", by_timer, 0},
    {"timerfd", by_timerfd, 0},
    {"cancelled", by_cancelled_timerfd, 0},
    {"relative-timer", by_relative_timer, 0},
    {"relative-sleep", by_relative_sleep, 0},
};

static void *wait_and_say(void *argument)
{
    const struct way *way = argument;
    const uint64_t start = janus_now();

    way->wait();
    printf("%s took %lu ms, until %ld\n", way->name, (janus_now() - start) / 1000000, time(NULL));
    return NULL;
}

int main(void)
{
    const uintptr_t page = (uintptr_t)janus_self.settable_date;
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    clock_gettime(CLOCK_REALTIME, &date);
    CHECK(clock_settime(CLOCK_REALTIME, &date) < 0 && errno == EPERM);
    date.tv_sec += (date.tv_nsec + 500000000) / 1000000000;
    date.tv_nsec = (date.tv_nsec + 500000000) % 1000000000;
    pthread_mutex_lock(&held);
    pthread_rwlock_rdlock(&being_read);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        CHECK(pthread_create(&ways[i].thread, NULL, wait_and_say, &ways[i]) == 0);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        pthread_join(ways[i].thread, NULL);

    CHECK(system_protect(page, 1, SYSTEM_ACCESS_READ_AND_WRITE) == -EPERM);
    puts("writing the date");
    *(volatile uint64_t *)page = 0;
}
