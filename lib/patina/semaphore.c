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

static NOINLINE long await_and_take(struct object *object, uint64_t deadline)
{
    long status = await(object, KIND_SEMAPHORE, RECEIVER, deadline);

    return status < 0 ? status : take(object);
}

long patina_semaphore_take(patina_handle semaphore, uint64_t deadline)
{
    struct object *object = lock_object(semaphore, KIND_SEMAPHORE);

    if (!object)
        return -EBADF;
    return object->semaphore.count ? take(object) : await_and_take(object, deadline);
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
