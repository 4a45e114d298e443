#include "alarms.h"

#include <limits.h>

#include "lib/posix/core/times.h"

enum {
    /* After a signal that went nowhere. */
    LEAST_PAUSE = POSIX_MILLISECOND,
};

/* The first of its times after `now`. */
static uint64_t following(const struct alarm *alarm, uint64_t now)
{
    if (alarm->next > now)
        return alarm->next;
    return alarm->period ? posix_add_times(now, alarm->period - (now - alarm->next) % alarm->period)
                         : POSIX_FOREVER;
}

/* Returns how many times it has missed. */
static uint64_t start_again(struct alarm *alarm, uint64_t pause)
{
    if (countdown_is_orphaned(&alarm->countdown))
        return 0;
    const uint64_t now = clock_read(&alarm->countdown.clock);
    const uint64_t missed =
        alarm->period && alarm->next < now ? (now - alarm->next) / alarm->period : 0;

    alarm->next = following(alarm, now);
    countdown_set(&alarm->countdown, following(alarm, now + pause));
    return missed;
}

static void see_signal_leave(struct queued_signal *signal, bool is_taken)
{
    struct alarm *alarm = CONTAINER_OF(signal, struct alarm, signal);

    /* It may have been set anew since it sent this. */
    const bool is_waiting = alarm->countdown.due == POSIX_FOREVER;
    const uint64_t missed = is_waiting ? start_again(alarm, 0) : 0;

    if (is_taken && signal->info.si_code == SI_TIMER)
        signal->info.si_overrun = alarm->overruns = missed < INT_MAX ? (int)missed : INT_MAX;
}

static void ring(struct countdown *countdown)
{
    struct alarm *alarm = CONTAINER_OF(countdown, struct alarm, countdown);
    struct task *task = alarm->thread ? process_find_task(alarm->thread) : NULL;

    alarm->next = countdown->due;
    countdown->due = POSIX_FOREVER;
    if (alarm->signal.queue || (alarm->thread && (!task || task->process != alarm->owner)))
        return;
    /* A profiler wants the task that has used the time. */
    struct task *likeliest =
        countdown->clock.process == alarm->owner ? countdown_busy_task(countdown) : NULL;

    if (!signals_post(&alarm->signal, alarm->owner, task, likeliest))
        start_again(alarm, LEAST_PAUSE);
}

struct alarm *alarm_create(const struct clock *clock, int signal, int code)
{
    struct alarm *alarm = posix_allocate(sizeof *alarm);

    if (!alarm)
        return NULL;
    countdown_begin(&alarm->countdown, clock, ring);
    alarm->signal.info.si_signo = signal;
    alarm->signal.info.si_code = code;
    alarm->signal.leave = see_signal_leave;
    alarm->owner = current_process();
    alarm->kind = clock->kind;
    alarm->next = POSIX_FOREVER;
    return alarm;
}

void alarm_free(struct alarm *alarm)
{
    if (!alarm)
        return;
    countdown_end(&alarm->countdown);
    signals_withdraw(&alarm->signal);
    posix_free(alarm);
}

struct alarm_setting alarm_get(const struct alarm *alarm)
{
    if (countdown_is_orphaned(&alarm->countdown))
        return (struct alarm_setting){0};
    const uint64_t now = clock_read(&alarm->countdown.clock), next = following(alarm, now);
    /* Until its signal is sent, it must not seem to be off. */
    const uint64_t least = alarm->countdown.due != POSIX_FOREVER;

    return (struct alarm_setting){alarm->period, next == POSIX_FOREVER ? least : next - now};
}

void alarm_set(struct alarm *alarm, struct alarm_setting setting, bool is_absolute)
{
    struct countdown *countdown = &alarm->countdown;

    if (alarm->kind == DATE)
        countdown->clock.kind = is_absolute ? DATE : SINCE_BOOT;
    const uint64_t start = is_absolute ? 0 : clock_read(&countdown->clock);
    const uint64_t due = posix_add_times(start, setting.left);

    alarm->next = !setting.left ? POSIX_FOREVER : due - (due == POSIX_FOREVER);
    alarm->period = setting.left ? setting.period : 0;
    alarm->overruns = 0;
    countdown_set(countdown, alarm->signal.info.si_signo ? alarm->next : POSIX_FOREVER);
}
