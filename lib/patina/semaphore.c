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

long patina_semaphore_take(patina_handle semaphore, uint64_t deadline)
{
    struct object *object = lock_object(semaphore, KIND_SEMAPHORE);

    if (!object)
        return -EBADF;
    long status = object->semaphore.count ? 0 : patina_await(object, RECEIVER, deadline);
    if (status < 0)
        return status;
    object->semaphore.count--;
    return unlock_and_pass_on(object, 0);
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
