#include "wait.h"

patina_handle patina_semaphore_create(uint32_t count, uint32_t most)
{
    if (most == 0 || count > most)
        return -EINVAL;
    struct object *object = patina_allocate();
    if (!object)
        return -EMFILE;
    object->semaphore.count = count;
    object->semaphore.most = most;
    return patina_open(object, KIND_SEMAPHORE);
}

static inline long take(struct object *object)
{
    object->semaphore.count--;
    return unlock_and_pass_on(object, 0);
}

/* It keeps its place in the list until it has a unit, also when a more urgent thread takes one
 * first. */
static NOINLINE long await_and_take(struct object *object, uint64_t deadline)
{
    patina_handle handle = object->handle;
    struct janus_waiter self;
    long status = 0;

    janus_add_waiter(&object->waiters, &self, RECEIVER);
    while (status != -EINTR && !has_passed(deadline)) {
        unlock_with(object, 0);
        status = sched_block(deadline);
        if (relock(object, handle, JANUS_FOREVER) < 0)
            return -EBADF;
        if (atomic_load_explicit(&self.is_woken, memory_order_relaxed) && object->semaphore.count)
            break;
        atomic_store_explicit(&self.is_woken, false, memory_order_relaxed);
    }
    janus_remove_waiter(&object->waiters, &self);
    if (object->semaphore.count)
        return take(object);
    return unlock_with(object, status == -EINTR ? status : -ETIMEDOUT);
}

/* The last unit is kept for those that wait, one of whom has been woken for it. */
static NOINLINE long take_beside_waiters(struct object *object, uint64_t deadline)
{
    bool may_take = object->semaphore.count > 1 || janus_outranks_waiters(&object->waiters);

    return may_take ? take(object) : await_and_take(object, deadline);
}

long patina_semaphore_take(patina_handle semaphore, uint64_t deadline)
{
    struct object *object = lock_object(semaphore, KIND_SEMAPHORE);

    if (!object)
        return -EBADF;
    if (!object->semaphore.count)
        return await_and_take(object, deadline);
    return object->waiters ? take_beside_waiters(object, deadline) : take(object);
}

long patina_semaphore_give(patina_handle semaphore)
{
    struct object *object = lock_object(semaphore, KIND_SEMAPHORE);

    if (!object)
        return -EBADF;
    if (object->semaphore.count == object->semaphore.most)
        return unlock_with(object, -EOVERFLOW);
    object->semaphore.count++;
    return unlock_and_pass_on(object, 0);
}
