#include <interfaces/sched_wait.h>
#include <janus/waiters.h>

struct janus_waiter *janus_rank_waiters(struct janus_waiter *first)
{
    struct janus_waiter *best = first;
    uint64_t best_rank = UINT64_MAX;

    for (struct janus_waiter *each = first; each; each = janus_next_waiter(each->next, each->key)) {
        uint64_t rank = 0;

        if (sched_wait_rank(each->thread, &rank) >= 0 && rank < best_rank) {
            best = each;
            best_rank = rank;
        }
    }
    return best;
}
