#include "constructor/stop_news.h"

#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>

#include "constructor/image.h"
#include "constructor/supervisor.h"
#include "constructor/threads.h"

struct news {
    const struct component *stopped;
    uint32_t priority; /* the least that is told now */
    uint64_t put_off;  /* a bit for the priority of each that was passed over */
};

static void tell_rendezvous_callers(struct news *news)
{
    const uint32_t server = component_id(news->stopped);
    long first;

    while ((first = sched_admin_rendezvous_dismiss(server, news->priority)) >= news->priority)
        lock_pause();
    news->put_off |= 1ULL << first;
}

static void tell_thread(struct news *news, uint32_t thread)
{
    if (!threads_calls_for(thread, news->stopped))
        return;
    long priority = sched_admin_thread_priority(thread);

    if (priority >= news->priority)
        sched_admin_thread_interrupt(thread, news->stopped->instance.identity);
    else
        news->put_off |= 1ULL << priority;
}

/* And those that they wait for, which have their priority, whatever their own homes' is. */
static void tell_threads(struct news *news, const struct component *home)
{
    lock_pause();
    for (uint32_t i = 0; i < home->instance.thread_count; i++) {
        long thread = home->first_thread + i;

        for (int steps = 0; thread >= 0 && steps < SCHED_LONGEST_CHAIN; steps++) {
            tell_thread(news, thread);
            thread = sched_admin_thread_awaited(thread);
            lock_pause();
        }
    }
}

/* Of the components whose priorities in the spec are at most `highest`, and not too low yet. */
static void tell_visitors(struct news *news, uint32_t highest)
{
    const struct component *home;

    for (uint32_t supervisor = 0; (home = supervisor_first_component(supervisor)); supervisor++) {
        lock_pause();
        if (home->plan->priority < news->priority || home->plan->priority > highest)
            continue;
        for (; home; home = home->next_supervised)
            tell_threads(news, home);
    }
}

/* A home is searched only at its own priority, so the threads of lower ones delay nobody's news. */
void stop_news_spread(const struct component *stopped)
{
    struct news news = {stopped, SCHED_HIGHEST_PRIORITY, 1ULL << SCHED_HIGHEST_PRIORITY};

    for (; news.priority; news.priority--) {
        const bool was_put_off = news.put_off >> news.priority & 1;

        if (was_put_off) {
            tell_rendezvous_callers(&news);
            tell_threads(&news, stopped);
        }
        if (component_has(stopped, PLAN_SERVES))
            tell_visitors(&news, was_put_off ? SCHED_HIGHEST_PRIORITY : news.priority);
    }
}
