/* A timer's signal is posted by the timekeeper, a thread that sleeps until the next one is due. */
#include "timers.h"

#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/time/date.h"

enum {
    TIMERS_PER_PAGE = PAGE_BYTES / sizeof(struct timer),
    /* How often at most a CPU clock is read, or a timer whose signal is ignored expires. */
    LEAST_STEP = 1000000,
};

#define STOPPED(signal_number, its_clock)                                                          \
    {                                                                                              \
        .signal.facts = {.number = (signal_number), .code = SI_KERNEL}, .expiry = JANUS_FOREVER,   \
        .clock = (its_clock)                                                                       \
    }

static struct timer interval_timers[INTERVAL_TIMERS] = {
    STOPPED(SIGALRM, CLOCK_MONOTONIC),
    STOPPED(SIGVTALRM, CLOCK_PROCESS_CPUTIME_ID),
    STOPPED(SIGPROF, CLOCK_PROCESS_CPUTIME_ID),
};
static struct timer *pages[(MAX_TIMERS + TIMERS_PER_PAGE - 1) / TIMERS_PER_PAGE];
static int id_limit = INTERVAL_TIMERS; /* no id from here on was ever used */

static uint64_t next_look = JANUS_FOREVER; /* no timer is due before */
static uint64_t timekeeper_wakes_at = JANUS_FOREVER;
static uint32_t timekeeper;

static struct timer *slot(int id)
{
    int index = id - INTERVAL_TIMERS;

    return index < 0 ? &interval_timers[id]
                     : &pages[index / TIMERS_PER_PAGE][index % TIMERS_PER_PAGE];
}

struct timer *janus_timer(int id)
{
    return id >= 0 && id < id_limit && (id < INTERVAL_TIMERS || slot(id)->exists) ? slot(id) : NULL;
}

struct timer *janus_new_timer(void)
{
    int id = INTERVAL_TIMERS;

    while (janus_timer(id))
        id++;
    if (id == INTERVAL_TIMERS + MAX_TIMERS)
        return NULL;
    struct timer **page = &pages[(id - INTERVAL_TIMERS) / TIMERS_PER_PAGE];
    if (!*page) {
        long address = janus_map_page();

        if (address < 0)
            return NULL;
        *page = (struct timer *)address;
    }
    id_limit += id == id_limit;
    *slot(id) = (struct timer){.signal.facts = {.code = SI_TIMER, .timer_id = id},
                               .expiry = JANUS_FOREVER,
                               .exists = true};
    return slot(id);
}

void janus_delete_timer(struct timer *timer)
{
    if (timer->signal.queue)
        janus_pending_unlink(&timer->signal);
    timer->exists = false;
}

bool janus_timer_now(const struct timer *timer, uint64_t *now)
{
    const struct thread_state *counted = timer->counted ? janus_own_thread(timer->counted) : NULL;

    if (timer->counted && (!counted || counted->life != timer->counted_life))
        return false;
    if (is_cpu_clock(timer->clock))
        return janus_cpu_time(timer->clock, now) == 0;
    *now = janus_now() + (timer->awaits_date ? janus_date_at_boot() : 0);
    return true;
}

static bool is_running(const struct timer *timer)
{
    return timer->signal.facts.number && timer->expiry != JANUS_FOREVER && !timer->is_held;
}

/* A CPU clock gains on janus_now's by no more than the number of cores. */
static void plan_look(const struct timer *timer, uint64_t now)
{
    uint64_t time = timer->expiry;

    if (is_cpu_clock(timer->clock) && time != JANUS_FOREVER) {
        uint64_t span = (time > now ? time - now : 0) / __builtin_popcountll(janus_self.cores);

        time = add_saturating(janus_now(), span > LEAST_STEP || time <= now ? span : LEAST_STEP);
    }
    if (timer->awaits_date && time != JANUS_FOREVER)
        time = add_saturating(janus_now(), time > now ? time - now : 0);
    if (time < next_look)
        next_look = time;
    if (time < timekeeper_wakes_at) {
        timekeeper_wakes_at = time;
        sched_wake(timekeeper);
    }
}

/* The first expiry of a periodic timer after `now`, which is not before its last. */
static uint64_t expiry_after(const struct timer *timer, uint64_t now)
{
    return add_saturating(now, timer->interval - (now - timer->expiry) % timer->interval);
}

static void resume(struct queued_signal *signal, bool is_discarded)
{
    struct timer *timer = (struct timer *)signal;
    uint64_t now;

    signal->facts.overruns = 0;
    if (!timer->is_held || !janus_timer_now(timer, &now))
        return;
    /* If the date has been set back since it expired, its next period still follows that one. */
    const uint64_t since = now < timer->expiry ? timer->expiry : now;
    const uint64_t missed = (since - timer->expiry) / timer->interval;

    signal->facts.overruns = missed < DELAYTIMER_MAX ? (int)missed : DELAYTIMER_MAX;
    timer->is_held = false;
    timer->expiry = expiry_after(timer, since);
    /* A short period that nobody listens to must not keep the timekeeper running. */
    if (is_discarded && timer->interval < LEAST_STEP)
        timer->expiry = expiry_after(timer, timer->expiry + LEAST_STEP);
    plan_look(timer, now);
}

static void fire(struct timer *timer)
{
    struct thread_state *target = timer->target ? janus_own_thread(timer->target) : NULL;

    timer->is_held = timer->interval;
    if (!timer->interval)
        timer->expiry = JANUS_FOREVER;
    timer->signal.when_taken = resume;
    if (!timer->signal.queue && (!timer->target || (target && target->life == timer->target_life)))
        janus_post_signal(target, &timer->signal);
}

static void expire(void)
{
    if (janus_now() < next_look)
        return;
    for (int id = 0; id < id_limit; id++) {
        struct timer *timer = janus_timer(id);
        uint64_t now;

        if (timer && is_running(timer) && janus_timer_now(timer, &now) && now >= timer->expiry)
            fire(timer);
    }
    next_look = JANUS_FOREVER;
    for (int id = 0; id < id_limit; id++) {
        struct timer *timer = janus_timer(id);
        uint64_t now;

        if (timer && is_running(timer) && janus_timer_now(timer, &now))
            plan_look(timer, now);
    }
}

static int keep_time(void *unused)
{
    (void)unused;
    for (;;) {
        janus_lock_signals();
        /* The date may have been set, and even set back again. */
        if (janus_self.settable_date)
            next_look = 0;
        expire();
        uint64_t deadline = timekeeper_wakes_at = next_look;
        janus_unlock_signals();
        janus_block_watching_date(deadline);
    }
    return 0;
}

bool janus_start_timekeeper(void)
{
    if (!timekeeper)
        timekeeper = janus_start_service_thread(keep_time);
    return timekeeper;
}

struct timer_setting janus_read_timer(struct timer *timer)
{
    struct timer_setting setting = {0, timer->interval};
    uint64_t now;

    if (timer->expiry == JANUS_FOREVER || !janus_timer_now(timer, &now))
        return setting;
    if (now < timer->expiry)
        setting.left = timer->expiry - now;
    else if (timer->interval)
        setting.left = expiry_after(timer, now) - now;
    /* If it is about to be set anew, this expiry must not be lost. */
    if (is_running(timer) && now >= timer->expiry)
        fire(timer);
    return setting;
}

void janus_set_timer(struct timer *timer, uint64_t expiry, uint64_t interval)
{
    uint64_t now;

    timer->expiry = expiry;
    timer->interval = interval;
    timer->is_held = false;
    if (is_running(timer) && janus_timer_now(timer, &now))
        plan_look(timer, now);
}
