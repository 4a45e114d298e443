/*
 * The interface by which threads wait for locks. A lock is a word that we cannot see, and whoever
 * writes its id there owns it. We only keep its waiters in order, lend their urgency, and say whose
 * turn it is, so a component can harm nothing but its own locks. janus/contender.h is the other
 * half.
 */
#include <errno.h>
#include <interfaces/sched_wait.h>

#include "../core/core.h"
#include "../waits/inheritance.h"
#include "../waits/lock_queues.h"
#include "kernel/abi/syscall.h"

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
    if (owner_id >= janus_self.ids.threads)
        return -ESRCH;
    struct thread *self = core_enter();
    uint64_t caller = janus_context()->caller;
    struct lock_table *table = PINNED(&lock_tables[janus_component_id(caller)]);
    uint64_t key = locks_key_of(caller, address);
    struct thread *owner = PINNED(&threads[owner_id]);
    uint32_t life = owner_id && owner != self ? life_to_lend_to(owner, caller) : 0;
    long refusal = 0;

    if (PEEK(self->interrupted_for) || PEEK(self->is_nudged) || !deadline)
        refusal = reason_not_to_wait(self, deadline);
    spin_lock(&table->lock);
    struct lock_queue **link = locks_link_to(table, key);
    if (SELDOM(owner_id ? table->releases != seen : may_take(self, *link)))
        return return_without_wait(self, table,
                                   (long)table->releases | (owner_id ? 0 : SCHED_LOCK_YOUR_TURN));
    if (refusal)
        return return_without_wait(self, table, refusal);
    struct lock_queue *queue = locks_bring_queue(self, table, link, key);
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
        inheritance_refresh_anywhere(former);
    if (lends && owner->state > THREAD_ENDED && owner->core_tag == PEEK(self->core_tag))
        inheritance_refresh(owner);
    else if (lends)
        inheritance_refresh_anywhere(owner);
    return sleep(self, deadline);
}

/*
 * The heir takes the releaser's place. Or else the releaser would soon queue up behind it, and from
 * then on each unlock would be a switch; and each waiter would wait for a whole round of its
 * equals.
 */
static __attribute__((noinline, flatten)) void wake_equal(struct thread *self, struct thread *heir)
{
    struct runnable *runnable = &heir->context->runnable;

    if (heir->core != self->core || runnable->is_fifo || self->context->runnable.is_fifo ||
        runnable->placement) {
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
    struct lock_table *table = PINNED(&lock_tables[janus_component_id(caller)]);

    spin_lock(&table->lock);
    self->result = (long)(table->releases += 1 << FLAG_BITS);
    struct lock_queue **link = locks_link_to(table, locks_key_of(caller, address));
    if (!*link || (*link)->is_promised) {
        spin_unlock(&table->lock);
        return core_return(self);
    }
    struct thread *heir = locks_pass_turn(self, table, link);
    if (heir && heir->urgency == self->urgency &&
        (address & SCHED_LOCK_IS_KEPT_FOR_HEIR || heir->home == self->home))
        wake_equal(self, heir);
    else if (heir)
        wait_finish_by(self, heir);
    return core_return(self);
}
