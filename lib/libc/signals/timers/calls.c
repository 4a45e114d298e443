/* The system calls for POSIX timers and interval timers. */
#include <sys/time.h>

#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/memory/trim.h"
#include "lib/libc/time/date.h"
#include "timers.h"

/* Linux's struct sigevent. */
struct notice {
    void *value;
    int signal;
    int kind;
    int tid;
};

static long create(int clock, const struct notice *notice, int *id)
{
    const struct notice given = notice ? *notice : (struct notice){.signal = SIGALRM};
    bool is_silent = given.kind == SIGEV_NONE, has_target = given.kind == SIGEV_THREAD_ID;
    struct thread_state *target = has_target ? janus_own_thread(given.tid) : NULL;

    if (janus_linux_clock_getres(clock, NULL) < 0)
        return -EINVAL;
    if (!is_silent && (given.signal < 1 || given.signal >= _NSIG ||
                       (has_target ? !target : given.kind != SIGEV_SIGNAL)))
        return -EINVAL;
    if (!is_silent && given.signal == SIGSTOP)
        return -ENOTSUP;
    if (clock == CLOCK_THREAD_CPUTIME_ID || thread_of_clock(clock) == 0)
        clock = cpu_clock_of(own_tid());
    const struct thread_state *counted = janus_own_thread(thread_of_clock(clock));
    if (thread_of_clock(clock) > 0 && !counted)
        return -ENOTSUP; /* the timekeeper cannot read the clock of a caller's thread */
    struct timer *timer = is_silent || janus_start_timekeeper() ? janus_new_timer() : NULL;
    if (!timer)
        return -EAGAIN;

    timer->clock = clock;
    timer->counted = counted ? (int)counted->thread : 0;
    timer->counted_life = counted ? counted->life : 0;
    timer->signal.facts.number = is_silent ? 0 : given.signal;
    timer->signal.facts.value =
        notice ? given.value : (void *)(intptr_t)timer->signal.facts.timer_id;
    timer->target = target ? given.tid : 0;
    timer->target_life = target ? target->life : 0;
    *id = timer->signal.facts.timer_id;
    return 0;
}

static struct itimerspec read_timer(struct timer *timer)
{
    struct timer_setting setting = janus_read_timer(timer);

    return (struct itimerspec){to_timespec(setting.interval), to_timespec(setting.left)};
}

static long set(struct timer *timer, int flags, const struct itimerspec *setting,
                struct itimerspec *old)
{
    uint64_t now, expiry;

    if (!setting || !is_valid_time(&setting->it_value) || !is_valid_time(&setting->it_interval))
        return -EINVAL;
    uint64_t value = to_nanoseconds(&setting->it_value);
    uint64_t interval = value ? to_nanoseconds(&setting->it_interval) : 0;

    if (value && timer->signal.facts.number && !janus_start_timekeeper())
        return -EAGAIN;
    if (!janus_timer_now(timer, &now))
        return -ESRCH;
    struct itimerspec previous = read_timer(timer);

    timer->awaits_date = flags & TIMER_ABSTIME && movable_date(timer->clock, &setting->it_value);
    if (!(flags & TIMER_ABSTIME))
        expiry = add_saturating(is_cpu_clock(timer->clock) ? now : janus_now(), value);
    else if (is_cpu_clock(timer->clock) || timer->awaits_date)
        expiry = value;
    else
        janus_deadline_at(timer->clock, &setting->it_value, &expiry);

    /* One that would expire beyond the end of time still runs. */
    janus_set_timer(timer, value ? expiry - (expiry == JANUS_FOREVER) : JANUS_FOREVER, interval);
    if (old)
        *old = previous;
    return 0;
}

/* An invalid time stays invalid. */
static struct timespec from_timeval(struct timeval time)
{
    return (struct timespec){
        time.tv_sec, time.tv_usec >= 0 && time.tv_usec < 1000000 ? time.tv_usec * 1000 : -1};
}

/* Rounds up, so that a running timer never reads as stopped. */
static struct timeval to_timeval(struct timespec time)
{
    long microseconds = (time.tv_nsec + 999) / 1000;

    return (struct timeval){time.tv_sec + microseconds / 1000000, microseconds % 1000000};
}

static long interval_timer(int which, const struct itimerval *setting, struct itimerval *old)
{
    struct itimerspec previous;

    if (which < 0 || which >= INTERVAL_TIMERS)
        return -EINVAL;
    if (setting) {
        struct itimerspec exact = {from_timeval(setting->it_interval),
                                   from_timeval(setting->it_value)};
        long status = set(janus_timer(which), 0, &exact, &previous);

        if (status < 0)
            return status;
    } else {
        previous = read_timer(janus_timer(which));
    }
    if (old)
        *old = (struct itimerval){to_timeval(previous.it_interval), to_timeval(previous.it_value)};
    return 0;
}

static long serve(long number, long a, long b, long c, long d)
{
    static const struct itimerval stopped;

    if (number == SYS_getitimer)
        return interval_timer((int)a, NULL, (struct itimerval *)b);
    if (number == SYS_setitimer)
        return interval_timer((int)a, b ? (struct itimerval *)b : &stopped, (struct itimerval *)c);
    if (number == SYS_timer_create)
        return create((int)a, (struct notice *)b, (int *)c);

    struct timer *timer = (int)a >= INTERVAL_TIMERS ? janus_timer((int)a) : NULL;
    if (!timer)
        return -EINVAL;
    switch (number) {
    case SYS_timer_settime:
        return set(timer, (int)b, (struct itimerspec *)c, (struct itimerspec *)d);
    case SYS_timer_gettime:
        *(struct itimerspec *)b = read_timer(timer);
        return 0;
    case SYS_timer_getoverrun:
        return timer->signal.facts.overruns;
    default:
        janus_delete_timer(timer);
        return 0;
    }
}

static long serve_locked(long number, long a, long b, long c, long d)
{
    janus_lock_signals();
    long result = serve(number, a, b, c, d);
    janus_unlock_signals();
    return result;
}

long janus_linux_timer_call(long number, long a, long b, long c, long d)
{
    const struct notice *notice = (struct notice *)b;

    link_in_call(SYS_kill);
    long result = serve_locked(number, a, b, c, d);

    /* Idle workers may hold the page or the thread, and cannot be ended under the lock. */
    if (result == -EAGAIN) {
        janus_end_idle_workers();
        result = serve_locked(number, a, b, c, d);
    }
    /* For SIGEV_THREAD musl has started a thread, which would wait for this signal for ever. */
    if (number == SYS_timer_create && result < 0 && notice && notice->kind == SIGEV_THREAD_ID &&
        notice->signal == SIGTIMER)
        janus_linux_tkill(notice->tid, SIGTIMER);
    return result;
}
