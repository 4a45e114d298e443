/* The table of objects, and mutexes, which need nothing more. */
#include <janus/contender.h>
#include <stdlib.h>

#include "wait.h"

struct object patina_objects[MOST_OBJECTS];

static struct janus_lock table_lock;
static struct object *first_free;
static uint32_t ever_used;

struct object *patina_allocate(void)
{
    janus_lock(&table_lock);
    struct object *object = first_free;
    if (object)
        first_free = object->next_free;
    else if (ever_used < MOST_OBJECTS)
        object = &patina_objects[ever_used++];
    janus_unlock(&table_lock);
    return object;
}

patina_handle patina_open(struct object *object, enum kind kind)
{
    static _Atomic long generation;
    patina_handle handle =
        ++generation * GENERATION_STEP + (object - patina_objects) * OBJECT_BYTES + kind;

    object->handle = handle;
    return handle;
}

void patina_free(struct object *object)
{
    if (object->remote)
        object->remote->close(object->remote);
    free(object->allocation);
    object->remote = NULL;
    object->allocation = NULL;

    janus_lock(&table_lock);
    object->next_free = first_free;
    first_free = object;
    janus_unlock(&table_lock);
}

/* As janus_contend, or an error of patina_lock_contended. */
static ALWAYS_INLINE long contend(struct janus_contender *self, const struct object *object,
                                  patina_handle handle, uint64_t deadline)
{
    uint32_t state = object->lock.word;

    if (object->handle != handle) {
        janus_give_up(self);
        return -EBADF;
    }
    if ((state & LOCK_OWNER) == janus_active_thread())
        return -EDEADLK;
    if (deadline == PATINA_NO_WAIT && state & LOCK_OWNER)
        return -ETIMEDOUT;
    return janus_contend(self, state, deadline);
}

__attribute__((flatten)) NOINLINE long
patina_lock_contended(struct object *object, patina_handle handle, uint64_t deadline)
{
    struct janus_contender self = {&object->lock.word, LOCK_IS_CONTENDED, LOCK_IS_DEMANDED, 0};
    /* Apart from the loop, the first step is compiled for a thread that has no standing yet. */
    long status = contend(&self, object, handle, deadline);

    while (__builtin_expect(status == -EAGAIN, 0))
        status = contend(&self, object, handle, deadline);
    if (status < 0)
        return status;
    return object->handle == handle ? 0 : unlock_with(object, -EBADF);
}

NOINLINE long patina_unlock_contended(struct object *object, long status)
{
    janus_unlock_contended(&object->lock);
    return status;
}

long patina_close(patina_handle handle)
{
    struct object *object = object_of(handle);
    uint64_t deadline = is_kind(handle, KIND_MUTEX) ? PATINA_NO_WAIT : JANUS_FOREVER;
    long status = lock_until(handle, KIND_MUTEX | KIND_EVENT | KIND_SOURCE, deadline);

    if (status < 0)
        return status == -EBADF ? status : -EBUSY;
    patina_wake_all(object);
    object->waiters = NULL;
    object->handle = 0;
    janus_unlock(&object->lock);
    patina_free(object);
    return 0;
}

patina_handle patina_mutex_create(void)
{
    struct object *object = patina_allocate();

    return object ? patina_open(object, KIND_MUTEX) : -EMFILE;
}

long patina_mutex_lock(patina_handle mutex, uint64_t deadline)
{
    return lock_until(mutex, KIND_MUTEX, deadline);
}

/* A mutex may be held for long, so it is always kept for the waiter whose turn it is. */
long patina_mutex_unlock(patina_handle mutex)
{
    struct object *object = object_of(mutex);

    if (!is_open(mutex, KIND_MUTEX))
        return -EBADF;
    if ((object->lock.word & LOCK_OWNER) != janus_active_thread())
        return -EPERM;
    if (SWAP_IF(&object->lock.word, janus_active_thread(), 0))
        return 0;
    return janus_hand_over_contended(&object->lock.word, LOCK_IS_CONTENDED);
}
