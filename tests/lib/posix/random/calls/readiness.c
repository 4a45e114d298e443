/* poll, select and epoll. */
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/time.h>

#include "steps.h"

enum {
    MOST_EVENTS = 128,
    MASK_BYTES = 8,
};

/* What an item's data holds. */
union label {
    uint64_t word;
    struct {
        int8_t descriptor;
        uint8_t step;
        uint8_t may_come_unowed;
    };
};

static bool is_free(int descriptor)
{
    return has_edges() && kind_of(descriptor) == SETS;
}

static long some_events(void)
{
    long both = POLLIN | POLLOUT | MAYBE(2, POLLRDNORM | POLLWRNORM);

    return PICK(POLLIN, POLLIN, POLLOUT, both, 0) | MAYBE(3, POLLRDHUP) | MAYBE(8, POLLPRI);
}

static void poll_all(void)
{
    struct pollfd polled[DESCRIPTORS];
    bool wants_all = one_in(2);
    long count = DESCRIPTORS - FIRST_DESCRIPTOR, ready;

    for (int i = 0; i < count; i++)
        polled[i] =
            (struct pollfd){is_free(FIRST_DESCRIPTOR + i) || one_in(40) ? -1 : FIRST_DESCRIPTOR + i,
                            wants_all ? POLLIN | POLLOUT | POLLRDHUP : some_events(), -1};
    if (one_in(2))
        ready = QUIETLY(poll, RARELY(NULL, polled), count, one_in(50));
    else
        ready = QUIETLY(ppoll, polled, count, (&(struct timespec){0, RARELY(-1, 0)}),
                        one_in(2) ? &(uint64_t){0} : NULL, RARELY(4, MASK_BYTES));
    note("poll", ready);
    for (int i = 0; ready >= 0 && i < count; i++)
        if (polled[i].revents != POLLNVAL)
            note("descriptor and events", (long)(FIRST_DESCRIPTOR + i) << 16 | polled[i].revents);
}

static void select_some(void)
{
    uint64_t sets[3] = {0};
    long count = RARELY(-1, PICK(DESCRIPTORS, 64, below(DESCRIPTORS))), ready;

    for (int each = FIRST_DESCRIPTOR; each < DESCRIPTORS; each++)
        for (int set = 0; set < 3; set++)
            sets[set] |= (uint64_t)(!is_free(each) && one_in(kinds[each] ? 2 : 300)) << each;
    uint64_t *urgent = one_in(2) ? &sets[2] : NULL;

    if (one_in(2))
        ready =
            CALL(select, count, &sets[0], &sets[1], urgent, (&(struct timeval){RARELY(-1, 0), 0}));
    else
        ready = CALL(pselect6, count, &sets[0], &sets[1], urgent, &(struct timespec){0});
    for (int set = 0; ready >= 0 && set < 3; set++)
        note("set", (long)sets[set]);
}

static void make_set(void)
{
    adopt(one_in(3) ? CALL(epoll_create, PICK(1, 1, 0))
                    : CALL(epoll_create1, RARELY(1, MAYBE(2, EPOLL_CLOEXEC))),
          SETS);
}

static void change_set(void)
{
    if (only(SETS) < 0)
        make_set();
    int target = some(one_in(6) ? ANY : ANY & ~SETS);
    long operation = RARELY(9, PICK(EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_MOD,
                                    EPOLL_CTL_MOD, EPOLL_CTL_DEL));
    long modes = (has_edges() && !one_in(4) ? EPOLLET : 0) | MAYBE(5, EPOLLONESHOT) |
                 MAYBE(20, EPOLLEXCLUSIVE);
    union label label = {0};

    if (is_free(target))
        return;
    label.descriptor = target;
    label.step = step;
    label.may_come_unowed = (modes & (EPOLLET | EPOLLONESHOT)) == EPOLLET;
    struct epoll_event event = {some_events() | modes, {.u64 = label.word}};

    CALL(epoll_ctl, some(SETS), operation, target, RARELY(NULL, &event));
    note("events", event.events);
}

static int by_data(const void *one, const void *other)
{
    uint64_t first = ((const struct epoll_event *)one)->data.u64;
    uint64_t second = ((const struct epoll_event *)other)->data.u64;

    return (first > second) - (first < second);
}

/* The order of events is free, so there is room for all. */
static void harvest_from(int set, bool is_again)
{
    struct epoll_event events[MOST_EVENTS];
    long most = is_again && kind_of(set) ? RARELY(PICK(0, -1), MOST_EVENTS) : MOST_EVENTS;
    long count = one_in(4) ? QUIETLY(epoll_pwait, set, events, most, 0, &(uint64_t){0}, MASK_BYTES)
                           : QUIETLY(epoll_wait, set, events, most, 0);

    note("epoll_wait on", set);
    if (count < 0)
        note("errno", -count);
    qsort(events, count > 0 ? count : 0, sizeof *events, by_data);
    for (long i = 0; i < count; i++) {
        union label label = {events[i].data.u64};

        if (label.may_come_unowed && !is_again &&
            !is_owed(label.descriptor, label.step, events[i].events))
            continue;
        note("descriptor", label.descriptor);
        note("armed in step", label.step);
        note("events", events[i].events);
    }
}

/* Straight after one harvest, no edge may come. */
static void harvest(void)
{
    int set = some(SETS);

    harvest_from(set, false);
    harvest_from(set, true);
    forget_news();
}

const struct action readiness_steps[] = {
    {poll_all, 8}, {select_some, 2}, {make_set, 1}, {change_set, 12}, {harvest, 14}, {0},
};
