#include "constructor/stop_news.h"

#include <interfaces/sched.h>
#include <interfaces/sched_admin.h>

#include "constructor/build/threads.h"
#include "constructor/state/image.h"
#include "constructor/supervisor.h"

enum {
    SET_WORDS = MAX_THREADS / 64,
};

struct news {
    const struct component *stopped;
    uint32_t priority;    /* the least that is told now */
    long next_rendezvous; /* the priority of the first caller that is left in its queue */
    uint32_t put_off_count;
    uint64_t seen[SET_WORDS];
    uint64_t put_off[SET_WORDS]; /* threads that are to be told at a lower priority */
};

/* As any stop has last found them. */
static uint8_t priorities[MAX_THREADS];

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
    priorities[thread] = sched_admin_thread_priority(thread);
    if (priorities[thread] >= news->priority) {
        sched_admin_thread_interrupt(thread, news->stopped->instance.identity);
    } else {
        news->put_off[thread / 64] |= 1ULL << thread % 64;
        news->put_off_count++;
    }
}

static void tell_those_put_off(struct news *news)
{
    for (uint32_t word = 0; news->put_off_count && word < SET_WORDS; word++) {
        for (uint64_t bits = news->put_off[word]; bits; bits &= bits - 1) {
            const uint32_t thread = word * 64 + __builtin_ctzll(bits);

            if (priorities[thread] >= news->priority) {
                news->put_off[word] ^= bits & -bits;
                news->put_off_count--;
                if (threads_calls_for(thread, news->stopped))
                    tell_or_put_off(news, thread);
            }
            lock_pause();
        }
    }
}

static bool is_first_look(struct news *news, uint32_t thread)
{
    const uint64_t before = news->seen[thread / 64];

    news->seen[thread / 64] |= 1ULL << thread % 64;
    return news->seen[thread / 64] != before;
}

/* And those that they wait for, which have their priority, whatever their own homes' is. */
static void tell_threads(struct news *news, const struct component *home)
{
    lock_pause();
    for (uint32_t i = 0; i < home->instance.thread_count; i++) {
        long thread = home->first_thread + i;

        while (thread >= 0 && is_first_look(news, thread)) {
            if (threads_calls_for(thread, news->stopped))
                tell_or_put_off(news, thread);
            thread = sched_admin_thread_awaited(thread);
            lock_pause();
        }
        lock_pause();
    }
}

/* A home is searched only at its own priority, so the threads of lower ones delay nobody's news. */
static void tell_visitors(struct news *news)
{
    const struct component *home;

    for (uint32_t supervisor = 0; (home = supervisor_first_component(supervisor)); supervisor++) {
        lock_pause();
        if (home->template->priority != news->priority)
            continue;
        for (; home; home = home->next_supervised)
            tell_threads(news, home);
    }
}

void stop_news_spread(const struct component *stopped)
{
    struct news news = {.stopped = stopped,
                        .priority = SCHED_HIGHEST_PRIORITY,
                        .next_rendezvous = SCHED_HIGHEST_PRIORITY};

    tell_threads(&news, stopped);
    for (; news.priority; news.priority--) {
        tell_rendezvous_callers(&news);
        tell_those_put_off(&news);
        if (component_has(stopped, PLAN_SERVES))
            tell_visitors(&news);
    }
}
