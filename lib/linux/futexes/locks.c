#include "locks.h"

#include "lib/linux/calls.h"

enum {
    /* Of owners that wait for one another. */
    LONGEST_CHAIN = 1024,
};

/* A lock's waiters have a queue apart from that of plain waits on its word. */
static struct word_key queue_of(const struct word *lock)
{
    return (struct word_key){lock->key.object, lock->key.offset | 1};
}

static struct task *owner_of(struct word_key queue)
{
    const struct waiter *first = queue_first(queue);

    return first ? first->owner : NULL;
}

/* Each change to a queue lies between these two. */
static struct task *disclaim(struct word_key queue)
{
    struct waiter *first = queue_first(queue);

    if (!first)
        return NULL;
    list_remove(&first->claim);
    return first->owner;
}

static void claim(struct word_key queue, struct task *owner)
{
    struct waiter *first = queue_first(queue);

    if (!first)
        return;
    first->owner = owner;
    list_append(&owner->futexes.claimants, &first->claim);
}

/* And so does whoever it waits for. */
static void inherit(struct task *owner)
{
    for (int depth = 0; depth < LONGEST_CHAIN; depth++) {
        struct waiter *waiter = owner->futexes.claimant;
        int highest = 0;

        for (struct list_node *each = owner->futexes.claimants.first; each; each = each->next)
            if (CONTAINER_OF(each, struct waiter, claim)->priority > highest)
                highest = CONTAINER_OF(each, struct waiter, claim)->priority;
        if (highest != owner->schedule.inherited)
            task_inherit_priority(owner, highest);
        if (!waiter || waiter->priority == task_priority(owner))
            return;
        owner = disclaim(waiter->key);
        queue_remove(waiter);
        queue_add(waiter, waiter->key);
        claim(waiter->key, owner);
    }
}

static void join(struct waiter *waiter, struct task *owner)
{
    const struct word_key queue = queue_of(waiter->lock);

    disclaim(queue);
    queue_add(waiter, queue);
    waiter->task->futexes.claimant = waiter;
    claim(queue, owner);
    inherit(owner);
}

/* The others then wait for `heir`, or if that is NULL for the same owner as before. */
static void leave(struct waiter *waiter, struct task *heir)
{
    struct task *owner = disclaim(waiter->key);

    queue_remove(waiter);
    waiter->task->futexes.claimant = NULL;
    claim(waiter->key, heir ? heir : owner);
    inherit(owner);
    if (heir)
        inherit(heir);
}

static bool waits_for(const struct task *owner, const struct task *task)
{
    for (int depth = 0; owner != task && depth < LONGEST_CHAIN; depth++) {
        if (!owner->futexes.claimant)
            return false;
        owner = owner_of(owner->futexes.claimant->key);
    }
    return true;
}

/* Takes it for the waiter's task, or else marks it as wanted and gives its owner. */
static long acquire(const struct word *lock, const struct waiter *waiter, struct task **owner)
{
    struct task *claimed = owner_of(queue_of(lock));
    uint32_t value;
    long status = linux_load_word(lock->address, &value);

    for (; status == 0; status = 0) {
        const pid_t holder = (pid_t)(value & OWNER_BITS);
        const bool is_free = !claimed && (!holder || holder == waiter->dead_owner);
        const uint32_t taken = waiter->task->id | (holder ? OWNER_DIED : value & OWNER_DIED);

        *owner = is_free ? NULL : process_find_task(holder);
        if (claimed && claimed != *owner)
            return -EINVAL;
        if (*owner && waits_for(*owner, waiter->task))
            return -EDEADLK;
        status = linux_exchange_word(lock->address, &value, is_free ? taken : value | HAS_WAITERS);
        if (status != -EAGAIN)
            return status == 0 && !is_free && !*owner ? -ESRCH : status;
    }
    return status;
}

static long await_lock(struct waiter *waiter, struct deadline deadline)
{
    for (;;) {
        struct task *owner = NULL;
        long status = queue_sleep(waiter, deadline);

        if (status < 0 && waiter->task->futexes.claimant)
            leave(waiter, NULL);
        else if (status < 0)
            queue_remove(waiter);
        if (!waiter->dead_owner || status < 0)
            return status;
        if ((status = acquire(waiter->lock, waiter, &owner)) < 0 || !owner)
            return status;
        waiter->dead_owner = 0;
        join(waiter, owner);
    }
}

long lock_take(const struct word *lock, struct deadline deadline)
{
    struct waiter waiter = {.task = current_task(), .lock = lock};
    struct task *owner = NULL;
    const long status = acquire(lock, &waiter, &owner);

    if (status < 0 || !owner)
        return status;
    join(&waiter, owner);
    return await_lock(&waiter, deadline);
}

long lock_await_requeue(struct waiter *waiter, struct deadline deadline)
{
    const long status = await_lock(waiter, deadline);

    /* Once it has been moved, the call cannot be made again. */
    return status == -EINTR && is_same_key(waiter->key, queue_of(waiter->lock)) ? -EAGAIN : status;
}

long lock_try(const struct word *lock)
{
    struct task *owner = NULL;
    const long status = acquire(lock, &(struct waiter){.task = current_task()}, &owner);

    return status == 0 && owner ? -EAGAIN : status;
}

long lock_release(const struct word *lock)
{
    struct waiter *first = queue_first(queue_of(lock));
    uint32_t value;
    long status = linux_load_word(lock->address, &value);

    if (status < 0 || (value & OWNER_BITS) != (uint32_t)current_task()->id)
        return status < 0 ? status : -EPERM;
    if (first && first->owner != current_task())
        return -EINVAL;
    status = linux_exchange_word(lock->address, &value, first ? first->task->id | HAS_WAITERS : 0);
    if (status == 0 && first) {
        leave(first, first->task);
        task_wake(first->task);
    }
    return status;
}

long lock_requeue(const struct word *from, const struct word *lock, int more)
{
    long moved = 0;

    for (struct waiter *each; moved <= more && (each = queue_first(from->key)); moved++) {
        struct task *owner = NULL;
        const long status = each->lock && is_same_key(each->lock->key, lock->key)
                                ? acquire(lock, each, &owner)
                                : -EINVAL;

        if (status < 0)
            return status;
        queue_remove(each);
        if (owner)
            join(each, owner);
        else
            task_wake(each->task);
    }
    return moved;
}

/* Each waiter then tries again, in its own space. */
void locks_abandon(void)
{
    struct task *self = current_task();

    while (self->futexes.claimants.first) {
        struct waiter *first = CONTAINER_OF(self->futexes.claimants.first, struct waiter, claim);

        first->dead_owner = self->id;
        leave(first, NULL);
        task_wake(first->task);
    }
}
