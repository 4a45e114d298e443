#include "timeouts.h"

static void put(struct timeouts *timeouts, uint32_t place, struct timeout *timeout)
{
    timeouts->heap[place] = timeout;
    timeout->place = place;
}

/* Fills the hole at `place` with the timeout, moving the hole up or down until order holds. */
static void settle(struct timeouts *timeouts, uint32_t place, struct timeout *timeout)
{
    struct timeout **heap = timeouts->heap;

    for (; place > 1 && timeout->deadline < heap[place / 2]->deadline; place /= 2)
        put(timeouts, place, heap[place / 2]);
    for (uint32_t child = 2 * place; child <= timeouts->count; child = 2 * place) {
        if (child < timeouts->count && heap[child + 1]->deadline < heap[child]->deadline)
            child++;
        if (timeout->deadline <= heap[child]->deadline)
            break;
        put(timeouts, place, heap[child]);
        place = child;
    }
    put(timeouts, place, timeout);
}

void timeouts_add(struct timeouts *timeouts, struct timeout *timeout)
{
    settle(timeouts, ++timeouts->count, timeout);
}

void timeouts_remove(struct timeouts *timeouts, struct timeout *timeout)
{
    if (!timeout->place)
        return;
    struct timeout *last = timeouts->heap[timeouts->count--];
    if (last != timeout)
        settle(timeouts, timeout->place, last);
    timeout->place = 0;
}
