/* Expiries are counted when somebody looks. The timer only announces the first that is unread. */
#include <sys/timerfd.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/timers.h"
#include "lib/posix/core/times.h"
#include "lib/posix/core/waits.h"

enum {
    /* Nothing announces that the date has been set. */
    NANOSECONDS_BETWEEN_LOOKS = 1000000000,
};

struct alarm {
    struct description description;
    struct posix_timer timer;
    int clock;
    uint64_t interval;
    uint64_t next; /* by posix_now, or POSIX_FOREVER */
    uint64_t unread;
    uint64_t date_at_boot; /* as `next` assumes it, if that stands for a date which can be set */
    bool cancels_on_set;
    bool is_cancelled;
};

static struct alarm *alarm_of(struct description *description)
{
    return CONTAINER_OF(description, struct alarm, description);
}

static void set_timer(struct alarm *alarm)
{
    const bool watches_date =
        alarm->date_at_boot && (alarm->next != POSIX_FOREVER || alarm->cancels_on_set);
    const uint64_t look = watches_date ? posix_now() + NANOSECONDS_BETWEEN_LOOKS : POSIX_FOREVER;

    posix_set_timer(&alarm->timer, look < alarm->next ? look : alarm->next);
}

static void count_expiries(struct alarm *alarm, uint64_t late)
{
    alarm->unread += alarm->interval ? late / alarm->interval + 1 : 1;
}

/* The first expiry after `now`, for one that was due so long before. */
static uint64_t following(const struct alarm *alarm, uint64_t now, uint64_t late)
{
    return alarm->interval ? posix_add_times(now, alarm->interval - late % alarm->interval)
                           : POSIX_FOREVER;
}

static void expire_late(struct alarm *alarm, uint64_t now, uint64_t late)
{
    bool is_news = alarm->unread == 0;

    count_expiries(alarm, late);
    alarm->next = following(alarm, now, late);
    posix_set_timer(&alarm->timer, POSIX_FOREVER);
    if (is_news)
        posix_notify(&alarm->description, POLLIN);
}

static void follow_date(struct alarm *alarm, uint64_t now, uint64_t date_at_boot)
{
    const uint64_t due = posix_add_times(alarm->date_at_boot, alarm->next);
    const uint64_t date = date_at_boot + now;

    alarm->date_at_boot = date_at_boot;
    if (due <= date)
        expire_late(alarm, now, date - due);
    else if (due != POSIX_FOREVER)
        alarm->next = due - date_at_boot;
    alarm->is_cancelled = alarm->cancels_on_set;
    if (alarm->is_cancelled)
        posix_notify(&alarm->description, POLLIN);
    else if (!alarm->unread)
        set_timer(alarm);
}

/* Returns the time. */
static uint64_t catch_up(struct alarm *alarm)
{
    const uint64_t date_at_boot = alarm->date_at_boot ? posix_settable_date() : 0;
    uint64_t now = posix_now();

    if (date_at_boot != alarm->date_at_boot)
        follow_date(alarm, now, date_at_boot);
    if (alarm->next <= now)
        expire_late(alarm, now, now - alarm->next);
    return now;
}

static void expire(struct posix_timer *timer)
{
    struct alarm *alarm = CONTAINER_OF(timer, struct alarm, timer);

    catch_up(alarm);
    if (!alarm->unread && !alarm->is_cancelled)
        set_timer(alarm);
}

static long read_alarm(struct description *self, struct transfer *into, int64_t *position)
{
    struct alarm *alarm = alarm_of(self);
    long status = into->left < sizeof alarm->unread ? -EINVAL : 0;

    (void)position;
    while (status == 0 && (catch_up(alarm), alarm->unread == 0 && !alarm->is_cancelled))
        status = posix_await(self, POLLIN, posix_patience(self));
    if (status == 0 && !alarm->is_cancelled)
        status = posix_give(into, &alarm->unread, sizeof alarm->unread);
    if (status < 0)
        return status;
    status = alarm->is_cancelled ? -ECANCELED : (long)sizeof alarm->unread;
    alarm->unread = 0;
    alarm->is_cancelled = false;
    set_timer(alarm);
    return status;
}

static uint32_t poll_alarm(struct description *self)
{
    const struct alarm *alarm = alarm_of(self);

    /* The timer says when a date has come, since `next` may be out of date. */
    if (alarm->date_at_boot)
        return alarm->unread || alarm->is_cancelled ? POLLIN : 0;
    return alarm->unread || alarm->next <= posix_now() ? POLLIN : 0;
}

static void release_alarm(struct description *self)
{
    posix_set_timer(&alarm_of(self)->timer, POSIX_FOREVER);
    posix_free(alarm_of(self));
}

static const struct description_kind ALARM = {
    .read = read_alarm,
    .poll = poll_alarm,
    .release = release_alarm,
    .is_anonymous = true,
};

static long make_alarm(int clock, int flags)
{
    if (flags & ~(TFD_CLOEXEC | TFD_NONBLOCK))
        return -EINVAL;
    if (clock == CLOCK_REALTIME_ALARM || clock == CLOCK_BOOTTIME_ALARM)
        return -EPERM;
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME && clock != CLOCK_BOOTTIME)
        return -EINVAL;
    struct alarm *alarm = posix_start_timers() < 0 ? NULL : posix_allocate(sizeof *alarm);

    if (!alarm)
        return -ENOMEM;
    *alarm = (struct alarm){
        .description = posix_description(&ALARM, O_RDWR | (flags & O_NONBLOCK)),
        .timer.expire = expire,
        .clock = clock,
        .next = POSIX_FOREVER,
    };
    return posix_install(&alarm->description, flags);
}

static long get_time(struct description *description, struct itimerspec *callers)
{
    if (description->kind != &ALARM)
        return -EINVAL;
    struct alarm *alarm = alarm_of(description);
    uint64_t now = catch_up(alarm);
    struct itimerspec setting = {
        .it_interval = posix_timespec(alarm->interval),
        .it_value = posix_timespec(alarm->next == POSIX_FOREVER ? 0 : alarm->next - now),
    };

    return posix_copy_out(callers, &setting, sizeof setting);
}

static void set_alarm(struct alarm *alarm, const struct itimerspec *setting, int flags)
{
    const bool is_absolute = flags & TFD_TIMER_ABSTIME;
    const uint64_t date_at_boot =
        is_absolute && alarm->clock == CLOCK_REALTIME ? posix_settable_date() : 0;
    uint64_t due = posix_nanoseconds(&setting->it_value);
    uint64_t date = posix_date(), now = posix_now();

    if (date_at_boot)
        date = date_at_boot + now;
    uint64_t present = !is_absolute ? 0 : alarm->clock == CLOCK_REALTIME ? date : now;

    alarm->interval = posix_nanoseconds(&setting->it_interval);
    alarm->unread = 0;
    alarm->date_at_boot = date_at_boot;
    alarm->cancels_on_set = flags & TFD_TIMER_CANCEL_ON_SET;
    alarm->is_cancelled = false;
    if (due != 0 && due <= present) {
        expire_late(alarm, now, present - due);
        return;
    }
    alarm->next = due == 0 ? POSIX_FOREVER : posix_add_times(now, due - present);
    set_timer(alarm);
}

static long replace_time(struct description *description, const struct itimerspec *setting,
                         int flags, struct itimerspec *callers_old)
{
    long status = description->kind != &ALARM ? -EINVAL
                  : callers_old               ? get_time(description, callers_old)
                                              : 0;

    if (status == 0)
        set_alarm(alarm_of(description), setting, flags);
    return status;
}

static long set_time(int descriptor, int flags, const struct itimerspec *callers,
                     struct itimerspec *callers_old)
{
    struct itimerspec setting;

    if (posix_copy_in(&setting, callers, sizeof setting) < 0)
        return -EFAULT;
    if (flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET) ||
        !posix_is_valid_time(&setting.it_value) || !posix_is_valid_time(&setting.it_interval))
        return -EINVAL;
    return POSIX_WITH(posix_get(descriptor), replace_time(it, &setting, flags, callers_old));
}

POSIX_CALL(timerfd_create, make_alarm((int)a, (int)b));
POSIX_CALL(timerfd_gettime, POSIX_WITH(posix_get((int)a), get_time(it, (struct itimerspec *)b)));
POSIX_CALL(timerfd_settime,
           set_time((int)a, (int)b, (struct itimerspec *)c, (struct itimerspec *)d));
