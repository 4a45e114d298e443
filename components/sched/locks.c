/*
 * The interface by which threads wait for locks. A lock is a word that we cannot see, and whoever
 * writes its id there owns it. We only keep its waiters in order, lend their urgency, and say whose
 * turn it is, so a component can harm nothing but its own locks. janus/contender.h is the other
 * half.
 *
 * A release wakes one waiter, the heir, and the rest then wait for that one. The heir owes them a
 * release in its turn, or else a wait of its own, which moves the queue to the word's real owner.
 */
#include "locks.h"

#include <errno.h>
#include <interfaces/sched_admin.h>
#include <interfaces/sched_wait.h>

#include "core.h"
#include "inheritance.h"
#include "kernel/abi/syscall.h"
#include "wait.h"

/* Each thread brings one to a wait and takes one away, so they never run out. */
struct lock_queue {
    struct wait_queue queue;
    bool is_promised; /* its owner is an heir that has yet to run */
    uint64_t key;
    struct lock_queue *children[2];
    struct lock_queue *next_spare;
};

/* One component's contended locks. Each bit of a key chooses a child, which bounds the depth. */
struct lock_table {
    struct spin_lock lock;
    uint64_t releases;
    struct lock_queue *root;
};

enum {
    ADDRESS_BITS = 47,
    FLAG_BITS = 2,
};

static struct lock_queue first_spares[MAX_THREADS];
static struct lock_table tables[MAX_COMPONENTS];
static uint64_t brief_keys[SCHED_BRIEF_LOCKS];

/* Waiters from before a restart may still be on their way out, so it holds the generation. */
static uint64_t key_of(uint64_t caller, uint64_t address)
{
    return address >> FLAG_BITS ^ caller << (ADDRESS_BITS - 32);
}

static struct lock_table *table_of(const struct lock_queue *queue)
{
    return CONTAINER_OF(queue->queue.lock, struct lock_table, lock);
}

static struct lock_queue **link_to(struct lock_table *table, uint64_t key)
{
    struct lock_queue **link = &table->root;

    for (uint64_t bits = key; *link && (*link)->key != key; bits >>= 1)
        link = &(*link)->children[bits & 1];
    return link;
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
        take_queue_away(link_to(table, queue->key), thread);
    }
    spin_unlock(&table->lock);
}

void locks_add_thread(struct thread *thread)
{
    thread->is_nudged = false;
    if (!thread->spare_queue)
        thread->spare_queue = &first_spares[thread->id];
}

static struct lock_queue *bring_queue(struct thread *self, struct lock_table *table,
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

/* Only a thread that works for a component can hold its locks, or gain anything from its waiters.
 */
static uint32_t life_to_lend_to(const struct thread *owner, uint64_t component)
{
    uint32_t life = *(const volatile uint32_t *)&owner->lenders.life;
    bool works_for_it =
        owner->home == component ||
        (owner->state > THREAD_ENDED &&
         kernel_call(SYS_THREAD_CALLS_FOR, THREAD_SLOTS + owner->id, component, true) > 0);

    return works_for_it ? life : 0;
}

/* A lock that nobody owns goes to its heir, unless this thread is more urgent. */
static bool may_take(const struct thread *self, const struct lock_queue *queue)
{
    return !queue || !queue->queue.owner ||
           (queue->is_promised && self->urgency < queue->queue.owner->urgency);
}

static __attribute__((noinline, cold)) long reason_not_to_wait(struct thread *self,
                                                               uint64_t deadline)
{
    if (wait_is_interrupted(self))
        return -EINTR;
    if (self->home == janus_context()->caller && atomic_exchange(&self->is_nudged, false))
        return -EAGAIN;
    return deadline ? 0 : -ETIMEDOUT;
}

static __attribute__((noinline, cold)) void refresh(struct thread *thread)
{
    inbox_ask(thread, REQUEST_REFRESH);
}

static long return_without_wait(struct thread *self, struct lock_table *table, long status)
{
    spin_unlock(&table->lock);
    core_leave_chosen(self);
    return status;
}

/* Leaves the section. */
static long sleep(struct thread *self, uint64_t deadline)
{
    wait_set_deadline(self, deadline);
    core_schedule(self);
    if (self->lock_queue)
        locks_leave_queue(self);
    core_leave_chosen(self);
    return self->result;
}

HOT long serve_sched_wait_await_lock(uint64_t address, uint32_t owner_id, uint64_t seen,
                                     uint64_t deadline)
{
    if (owner_id >= MAX_THREADS)
        return -ESRCH;
    struct thread *self = core_enter();
    uint64_t caller = janus_context()->caller;
    struct lock_table *table = PINNED(&tables[janus_component_id(caller)]);
    uint64_t key = key_of(caller, address);
    struct thread *owner = PINNED(&threads[owner_id]);
    uint32_t life = owner_id && owner != self ? life_to_lend_to(owner, caller) : 0;
    long refusal = 0;

    if (PEEK(self->interrupted_for) || PEEK(self->is_nudged) || !deadline)
        refusal = reason_not_to_wait(self, deadline);
    spin_lock(&table->lock);
    struct lock_queue **link = link_to(table, key);
    if (SELDOM(owner_id ? table->releases != seen : may_take(self, *link)))
        return return_without_wait(self, table,
                                   (long)table->releases | (owner_id ? 0 : SCHED_LOCK_YOUR_TURN));
    if (refusal)
        return return_without_wait(self, table, refusal);
    struct lock_queue *queue = bring_queue(self, table, link, key);
    struct thread *former = NULL;
    if (owner_id) {
        if (SELDOM(queue->queue.owner) && queue->queue.owner != owner)
            former = queue->queue.owner;
        queue->queue.owner = owner;
        queue->queue.owner_life = life;
        queue->is_promised = false;
    } else {
        owner = queue->queue.owner;
    }
    atomic_store_explicit(&self->wait, WAIT_FOR_LOCK, memory_order_relaxed);
    inheritance_join(&queue->queue, self, address & SCHED_LOCK_HAD_TURN);
    inheritance_lend(&queue->queue);
    bool lends = queue->queue.is_on_loan;
    spin_unlock(&table->lock);

    wait_step_down(self);
    if (former)
        refresh(former);
    if (lends && owner->state > THREAD_ENDED && owner->core_tag == PEEK(self->core_tag))
        inheritance_refresh(owner);
    else if (lends)
        refresh(owner);
    return sleep(self, deadline);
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
        core_let_answer(heir);
        return;
    }
    queue->is_promised = true;
    queue->queue.owner = heir;
    queue->queue.owner_life = heir->lenders.life;
    inheritance_lend(&queue->queue);
}

/* Needs the table's lock, and lets go of it. Returns the heir to wake, if any. `self` is the
 * releaser, or NULL. */
static inline struct thread *pass_turn(struct thread *self, struct lock_table *table,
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
        refresh(former);
    if (heir && PEEK(heir->lenders.outsiders))
        refresh(heir);
    return heir;
}

/*
 * The heir takes the releaser's place. Or else the releaser would soon queue up behind it, and from
 * then on each unlock would be a switch; and each waiter would wait for a whole round of its
 * equals.
 */
static __attribute__((noinline, flatten)) void wake_equal(struct thread *self, struct thread *heir)
{
    struct runnable *runnable = &heir->context->runnable;

    if (heir->core != self->core || runnable->is_fifo || self->context->runnable.is_fifo) {
        wait_finish(heir);
        return;
    }
    runnable->placement = POLICY_FIRST_OF_TEAM;
    wait_finish(heir);
    runnable->placement = POLICY_LAST;
    core_requeue(self->core, self->context);
}

HOT long serve_sched_wait_release_lock(uint64_t address)
{
    struct thread *self = core_enter();
    uint64_t caller = janus_context()->caller;
    struct lock_table *table = PINNED(&tables[janus_component_id(caller)]);

    spin_lock(&table->lock);
    self->result = (long)(table->releases += 1 << FLAG_BITS);
    struct lock_queue **link = link_to(table, key_of(caller, address));
    if (!*link || (*link)->is_promised) {
        spin_unlock(&table->lock);
        return core_return(self);
    }
    struct thread *heir = pass_turn(self, table, link);
    if (heir && heir->urgency == self->urgency &&
        (address & SCHED_LOCK_IS_KEPT_FOR_HEIR || heir->home == self->home))
        wake_equal(self, heir);
    else if (heir)
        wait_finish_by(self, heir);
    return core_return(self);
}

__attribute__((noinline)) bool locks_stand_aside(struct thread *thread)
{
    struct lock_queue *queue = thread->lock_queue;
    struct lock_table *table = table_of(queue);

    if (thread->wait == WAIT_FOR_LOCK && wait_break(thread, -EAGAIN))
        return true;
    spin_lock(&table->lock);
    struct lock_queue **link = link_to(table, queue->key);
    if (!*link || !queue->is_promised || queue->queue.owner != thread) {
        spin_unlock(&table->lock);
        return false;
    }
    queue->is_promised = false;
    struct thread *heir = pass_turn(NULL, table, link);
    if (heir)
        wait_finish(heir);
    return true;
}

void locks_name_brief(uint32_t index, uint64_t constructor, uint64_t address)
{
    brief_keys[index] = key_of(constructor, address);
}

__attribute__((noinline, cold)) bool locks_is_amid_brief_step(const struct thread *thread)
{
    struct lock_table *table = &tables[CONSTRUCTOR_ID];
    bool is_owner = false;

    spin_lock(&table->lock);
    for (uint32_t i = 0; i < SCHED_BRIEF_LOCKS; i++) {
        const struct lock_queue *queue = *link_to(table, brief_keys[i]);

        is_owner |= queue && !queue->is_promised && queue->queue.owner == thread;
    }
    spin_unlock(&table->lock);
    return is_owner;
}
