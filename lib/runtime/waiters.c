/*
 * Only the scheduler knows how urgent a thread is, and that can change during a wait. So a rank is
 * kept for as long as the scheduler's count of such changes stands, and only newcomers need a call.
 */
#include <interfaces/sched_wait.h>
#include <janus/waiters.h>

/* Returns the count of changes. */
static uint64_t ask_rank(uint32_t thread, uint64_t *rank)
{
    uint64_t changes = 0;

    if (sched_wait_rank(thread, rank, &changes) < 0)
        *rank = UINT64_MAX;
    return changes;
}

/* All that are ahead of it are in order. */
static void move_up(struct janus_waiter **list, struct janus_waiter *waiter)
{
    struct janus_waiter *behind = waiter;

    while (behind != *list && behind->previous->rank > waiter->rank)
        behind = behind->previous;
    if (behind == waiter)
        return;
    janus_remove_waiter(list, waiter);
    waiter->next = behind;
    waiter->previous = behind->previous;
    *(behind == *list ? list : &behind->previous->next) = waiter;
    behind->previous = waiter;
}

void janus_sort_waiters(struct janus_waiter **list)
{
    struct janus_waiter *last = (*list)->previous;
    struct janus_waiter *each = last;
    uint64_t changes = ask_rank(last->thread, &last->rank);

    while (each != *list && (!changes || each->previous->ranked_at != changes))
        each = each->previous;
    for (struct janus_waiter *next; each; each = next) {
        next = each->next;
        if (each != last)
            ask_rank(each->thread, &each->rank);
        each->ranked_at = changes;
        move_up(list, each);
    }
}

bool janus_outranks_waiters(struct janus_waiter **list)
{
    uint64_t own = 0;

    janus_sort_waiters(list);
    ask_rank(janus_active_thread(), &own);
    return own < (*list)->rank;
}
