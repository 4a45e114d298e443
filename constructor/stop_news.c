#include "constructor/stop_news.h"

#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>

#include "constructor/build/threads.h"
#include "constructor/state/reach.h"

enum {
    /* No thread inherits along a longer chain. */
    LONGEST_CHAIN = 64,
};

/* A thread that is to be told at a lower priority. */
struct put_off {
    uint32_t next; /* in the same form as in struct news */
    uint16_t thread;
    bool is_filed;
};

struct news {
    const struct component *stopped;
    uint64_t serial;
    uint32_t priority;    /* the least that is told now */
    long next_rendezvous; /* the priority of the first caller that is left in its queue */
    bool has_found_all;
    uint32_t searched_homes, searched_threads;  /* of the whole system, from the most urgent */
    uint32_t counted_visitors, counted_threads; /* of those that can enter it */
    uint32_t put_off[SCHED_HIGHEST_PRIORITY];   /* by priority: a stack's id plus one, or 0 */
};

/* By a thread's stack in the stopped component, so stops that overlap share no entry. */
static struct put_off *JANUS_TABLE(put_off, ID_OF_STACK);

/* The stop that looked at it last. One that overlaps another only looks twice. */
static uint64_t *JANUS_BY_THREAD(last_looks);

static void tell_rendezvous_callers(struct news *news)
{
    const uint32_t server = component_id(news->stopped);

    while (news->next_rendezvous >= news->priority) {
        news->next_rendezvous = sched_admin_rendezvous_dismiss(server, news->priority);
        lock_pause();
    }
}

static void tell_or_put_off(struct news *news, uint32_t thread)
{
    if (!threads_calls_for(thread, news->stopped))
        return;
    const struct component *home = threads_home(thread);
    const struct plan_visit *visit = reach_find(home, news->stopped);
    const uint32_t priority = sched_admin_thread_priority(thread);

    if (priority >= news->priority || !visit) {
        sched_admin_thread_interrupt(thread, news->stopped->instance.identity);
        return;
    }
    const uint32_t stack = visit->first_stack + thread - home->first_thread;
    /* One without a priority has ended. */
    if (priority && !put_off[stack].is_filed) {
        put_off[stack] = (struct put_off){news->put_off[priority], thread, true};
        news->put_off[priority] = stack + 1;
    }
}

static void tell_those_put_off(struct news *news)
{
    while (news->priority < SCHED_HIGHEST_PRIORITY && news->put_off[news->priority]) {
        struct put_off *first = &put_off[news->put_off[news->priority] - 1];

        news->put_off[news->priority] = first->next;
        first->is_filed = false;
        tell_or_put_off(news, first->thread);
        lock_pause();
    }
}

/* False if it has been looked at before. */
static bool look_at(struct news *news, uint32_t thread)
{
    lock_pause();
    if (last_looks[thread] == news->serial)
        return false;
    last_looks[thread] = news->serial;
    tell_or_put_off(news, thread);
    return true;
}

static void look_at_threads(struct news *news, const struct component *home)
{
    lock_pause();
    for (uint32_t i = 0; i < home->instance.thread_count; i++)
        look_at(news, home->first_thread + i);
}

/* And at those that they wait for, which have their priority, whatever their own homes' is. */
static void look_along_chains(struct news *news, const struct component *home)
{
    lock_pause();
    for (uint32_t i = 0; i < home->instance.thread_count; i++) {
        uint64_t thread = home->first_thread + i;

        for (int step = 0;
             step <= LONGEST_CHAIN && thread < janus_self.ids.threads && look_at(news, thread);
             step++)
            thread = sched_admin_thread_awaited(thread);
    }
}

/* It counts no further than it needs to. A home counts as a thread besides its own. */
static bool has_more_visitors_than(struct news *news, uint32_t threads)
{
    const struct component *home;

    while (news->counted_threads <= threads &&
           (home = reach_visitor(news->stopped, news->counted_visitors))) {
        news->counted_visitors++;
        news->counted_threads += 1 + home->instance.thread_count;
        lock_pause();
    }
    return news->counted_threads > threads;
}

/*
 * Two searches find all who are to be told now: through the homes of at least this priority, or
 * through all visitors. The first goes on while it is the shorter. So neither a crowd of less
 * urgent clients nor a crowd of more urgent strangers delays the news.
 */
static void find_visitors(struct news *news)
{
    const uint32_t *by_priority = image_at(plan->by_priority);

    while (!news->has_found_all && news->searched_homes < plan->component_count - SCHEDULER_ID) {
        const struct component *home = &components[by_priority[news->searched_homes]];

        if (home->template->priority < news->priority)
            return;
        news->searched_homes++;
        news->searched_threads += 1 + home->instance.thread_count;
        if (has_more_visitors_than(news, news->searched_threads)) {
            look_along_chains(news, home);
            continue;
        }
        FOR_EACH_VISITOR (visitor, news->stopped)
            look_at_threads(news, visitor);
        news->has_found_all = true;
    }
}

static void take_ceilings_back(const struct component *giver)
{
    FOR_EACH_VISITOR (home, giver) {
        lock_pause();
        for (uint32_t i = 0; i < home->instance.thread_count; i++) {
            sched_admin_ceilings_take_back(home->first_thread + i, giver->instance.identity);
            lock_pause();
        }
    }
}

void stop_news_tell_scheduler(const struct component *stopped)
{
    if (sched_admin_component_stopped(component_id(stopped)) > 0)
        take_ceilings_back(stopped);
}

void stop_news_spread(const struct component *stopped)
{
    static uint64_t serial;
    struct news news = {.stopped = stopped,
                        .serial = ++serial,
                        .priority = SCHED_HIGHEST_PRIORITY,
                        .next_rendezvous = SCHED_HIGHEST_PRIORITY,
                        .has_found_all = !reach_of(stopped)->visitor_count};

    look_at_threads(&news, stopped);
    for (; news.priority; news.priority--) {
        tell_rendezvous_callers(&news);
        tell_those_put_off(&news);
        find_visitors(&news);
    }
}
