/* Expiries are counted when somebody looks. The timer only announces the first that is unread. */
#include <sys/timerfd.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/timers.h"
#include "lib/posix/core/times.h"
#include "lib/posix/core/waits.h"

struct alarm {
    struct description description;
    struct posix_timer timer;
    int clock;
    uint64_t interval;
    uint64_t next; /* by posix_now, or POSIX_FOREVER */
    uint64_t unread;
};

static struct alarm *alarm_of(struct description *description)
{
    return CONTAINER_OF(description, struct alarm, description);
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

/* Returns the time. */
static uint64_t catch_up(struct alarm *alarm)
{
    uint64_t now = posix_now();

    if (alarm->next <= now)
        expire_late(alarm, now, now - alarm->next);
    return now;
}

static void expire(struct posix_timer *timer)
{
    catch_up(CONTAINER_OF(timer, struct alarm, timer));
}

static long read_alarm(struct description *self, struct transfer *into, int64_t *position)
{
    struct alarm *alarm = alarm_of(self);
    long status = into->left < sizeof alarm->unread ? -EINVAL : 0;

    (void)position;
    while (status == 0 && (catch_up(alarm), alarm->unread == 0))
        status = posix_await(self, POLLIN, posix_patience(self));
    if (status < 0 || (status = posix_give(into, &alarm->unread, sizeof alarm->unread)) < 0)
        return status;
    alarm->unread = 0;
    posix_set_timer(&alarm->timer, alarm->next);
    return sizeof alarm->unread;
}

static uint32_t poll_alarm(struct description *self)
{
    return alarm_of(self)->unread || alarm_of(self)->next <= posix_now() ? POLLIN : 0;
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

static void set_alarm(struct alarm *alarm, const struct itimerspec *setting, bool is_absolute)
{
    uint64_t due = posix_nanoseconds(&setting->it_value);
    uint64_t date = posix_date(), now = posix_now();
    uint64_t present = !is_absolute ? 0 : alarm->clock == CLOCK_REALTIME ? date : now;

    alarm->interval = posix_nanoseconds(&setting->it_interval);
    alarm->unread = 0;
    if (due != 0 && due <= present) {
        expire_late(alarm, now, present - due);
        return;
    }
    alarm->next = due == 0 ? POSIX_FOREVER : posix_add_times(now, due - present);
    posix_set_timer(&alarm->timer, alarm->next);
}

static long replace_time(struct description *description, const struct itimerspec *setting,
                         int flags, struct itimerspec *callers_old)
{
    long status = description->kind != &ALARM ? -EINVAL
                  : callers_old               ? get_time(description, callers_old)
                                              : 0;

    if (status == 0)
        set_alarm(alarm_of(description), setting, flags & TFD_TIMER_ABSTIME);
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
