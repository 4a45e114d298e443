#include "lock_queues.h"

#include <errno.h>
#include <interfaces/sched_admin.h>
#include <interfaces/sched_wait.h>

#include "inheritance.h"
#include "wait.h"

static struct lock_queue *JANUS_BY_THREAD(first_spares);
struct lock_table *JANUS_BY_COMPONENT(lock_tables);
static uint64_t brief_keys[SCHED_BRIEF_LOCKS];

static struct lock_table *table_of(const struct lock_queue *queue)
{
    return CONTAINER_OF(queue->queue.lock, struct lock_table, lock);
}

/* Any leaf below it may take its place. */
static __attribute__((noinline)) void replace_by_leaf(struct lock_queue **link)
{
    struct lock_queue *gone = *link;
    struct lock_queue **leaf = link;

    while ((*leaf)->children[0] || (*leaf)->children[1])
        leaf = &(*leaf)->children[!(*leaf)->children[0]];
    *link = *leaf;
    *leaf = NULL;
    (*link)->children[0] = gone->children[0];
    (*link)->children[1] = gone->children[1];
    gone->children[0] = gone->children[1] = NULL;
}

/* For the last thread that uses it. */
static void take_queue_away(struct lock_queue **link, struct thread *thread)
{
    struct lock_queue *queue = thread->spare_queue = *link;

    thread->lock_queue = NULL;
    if (queue->children[0] || queue->children[1])
        replace_by_leaf(link);
    else
        *link = NULL;
}

__attribute__((noinline)) void locks_leave_queue(struct thread *thread)
{
    struct lock_queue *queue = thread->lock_queue;
    struct lock_table *table = table_of(queue);

    spin_lock(&table->lock);
    if (queue->is_promised && queue->queue.owner == thread) {
        queue->is_promised = false;
        if (queue->queue.waiters.first)
            thread->result |= SCHED_LOCK_OTHERS_WAIT;
        else
            queue->queue.owner = NULL;
    }
    if (queue->next_spare) {
        thread->lock_queue = NULL;
        thread->spare_queue = queue->next_spare;
        queue->next_spare = thread->spare_queue->next_spare;
        thread->spare_queue->next_spare = NULL;
    } else {
        take_queue_away(locks_link_to(table, queue->key), thread);
    }
    spin_unlock(&table->lock);
}

void locks_add_thread(struct thread *thread)
{
    thread->is_nudged = false;
    if (!thread->spare_queue)
        thread->spare_queue = &first_spares[thread->id];
}

struct lock_queue *locks_bring_queue(struct thread *self, struct lock_table *table,
                                     struct lock_queue **link, uint64_t key)
{
    struct lock_queue *spare = self->spare_queue;
    struct lock_queue *queue = *link;

    if (queue) {
        spare->next_spare = queue->next_spare;
        queue->next_spare = spare;
        inheritance_recall(&queue->queue);
    } else {
        queue = *link = spare;
        queue->key = key;
        queue->queue.lock = &table->lock;
    }
    return self->lock_queue = queue;
}

/* Needs the lock. Skips those whose wait has just ended otherwise. */
static struct thread *claim_heir(struct wait_queue *queue, long result)
{
    for (struct thread *heir; (heir = inheritance_first(queue));) {
        /* While it is still in the queue it cannot have begun another wait. */
        bool is_ours = wait_claim(heir, WAIT_FOR_LOCK, result);

        inheritance_leave(queue, heir);
        if (is_ours)
            return heir;
    }
    return NULL;
}

/* Needs the lock. One that is alone, and will run at once, needs no promise. */
static void promise(struct lock_queue **link, struct thread *heir, const struct thread *self)
{
    struct lock_queue *queue = *link;

    if (policy_has(&policy_runs_highest_priority) && self && !queue->next_spare &&
        heir->core == self->core && heir->urgency < self->context->own_urgency) {
        take_queue_away(link, heir);
        heir->answer_path = answer_path; /* it has nothing left to do but return */
        return;
    }
    queue->is_promised = true;
    queue->queue.owner = heir;
    queue->queue.owner_life = heir->lenders.life;
    inheritance_lend(&queue->queue);
}

struct thread *locks_pass_turn(struct thread *self, struct lock_table *table,
                               struct lock_queue **link)
{
    struct wait_queue *queue = &(*link)->queue;
    struct thread *former = queue->owner;

    inheritance_recall(queue);
    queue->owner = NULL;
    struct thread *heir = claim_heir(queue, (long)table->releases | SCHED_LOCK_YOUR_TURN);
    if (heir)
        promise(link, heir, self);
    spin_unlock(&table->lock);

    /* It sheds their urgency before the heir is ready, so the policy never sees them as rivals. */
    if (self && former == self)
        inheritance_refresh_running(self);
    else if (former)
        inheritance_refresh_anywhere(former);
    if (heir && PEEK(heir->lenders.outsiders))
        inheritance_refresh_anywhere(heir);
    return heir;
}

__attribute__((noinline)) bool locks_stand_aside(struct thread *thread)
{
    struct lock_queue *queue = thread->lock_queue;
    struct lock_table *table = table_of(queue);

    if (thread->wait == WAIT_FOR_LOCK && wait_break(thread, -EAGAIN))
        return true;
    spin_lock(&table->lock);
    struct lock_queue **link = locks_link_to(table, queue->key);
    if (!*link || !queue->is_promised || queue->queue.owner != thread) {
        spin_unlock(&table->lock);
        return false;
    }
    queue->is_promised = false;
    struct thread *heir = locks_pass_turn(NULL, table, link);
    if (heir)
        wait_finish(heir);
    return true;
}

void locks_name_brief(uint32_t index, uint64_t constructor, uint64_t address)
{
    brief_keys[index] = locks_key_of(constructor, address);
}

__attribute__((noinline, cold)) bool locks_is_amid_brief_step(const struct thread *thread)
{
    struct lock_table *table = &lock_tables[CONSTRUCTOR_ID];
    bool is_owner = false;

    spin_lock(&table->lock);
    for (uint32_t i = 0; i < SCHED_BRIEF_LOCKS; i++) {
        const struct lock_queue *queue = *locks_link_to(table, brief_keys[i]);

        is_owner |= queue && !queue->is_promised && queue->queue.owner == thread;
    }
    spin_unlock(&table->lock);
    return is_owner;
}
