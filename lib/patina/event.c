/* An event is a list of handles. Its waiter joins the list of each source, as any other would. */
#include <stdlib.h>

#include "wait.h"

enum {
    MOST_SOURCES = 128,
};

patina_handle patina_event_create(void)
{
    struct object *object = patina_allocate();

    if (!object)
        return -EMFILE;
    object->allocation = malloc(MOST_SOURCES * sizeof(patina_handle));
    if (!object->allocation) {
        patina_free(object);
        return -ENOMEM;
    }
    object->event.count = object->event.turn = 0;
    return patina_open(object, KIND_EVENT);
}

/* Drops closed sources too. Returns whether it held `unwanted`. */
static bool drop(struct object *event, patina_handle unwanted)
{
    patina_handle *sources = event->allocation;
    uint32_t kept = 0;
    bool was_held = false;

    for (uint32_t i = 0; i < event->event.count; i++) {
        if (sources[i] == unwanted)
            was_held = true;
        else if (is_open(sources[i], KIND_SOURCE))
            sources[kept++] = sources[i];
    }
    event->event.count = kept;
    return was_held;
}

long patina_event_add(patina_handle event, patina_handle source)
{
    struct object *object = is_open(source, KIND_SOURCE) ? lock_object(event, KIND_EVENT) : NULL;

    if (!object)
        return -EBADF;
    bool was_held = drop(object, source);
    if (object->event.count == MOST_SOURCES)
        return unlock_with(object, -ENOSPC);
    ((patina_handle *)object->allocation)[object->event.count++] = source;
    patina_wake_all(object);
    return unlock_with(object, was_held ? -EEXIST : 0);
}

long patina_event_remove(patina_handle event, patina_handle source)
{
    struct object *object = is_open(source, KIND_SOURCE) ? lock_object(event, KIND_EVENT) : NULL;

    if (!object)
        return -EBADF;
    return unlock_with(object, drop(object, source) ? 0 : -ENOENT);
}

static enum side side_of(patina_handle source)
{
    return is_kind(source, KIND_CHANNEL) && !is_kind(source, KIND_RECEIVER) ? SENDER : RECEIVER;
}

/* An event's lock comes before its sources'. Returns 0 if none is ready. */
static patina_handle find_ready(struct object *event)
{
    const patina_handle *sources = event->allocation;
    uint32_t count = event->event.count;

    for (uint32_t left = count, i = event->event.turn; left; left--, i++) {
        if (i >= count)
            i = 0;
        struct object *source = lock_object(sources[i], KIND_SOURCE);
        if (source &&
            unlock_with(source, readiness(source, KIND_SOURCE, side_of(sources[i]))) != -EAGAIN) {
            event->event.turn = i + 1;
            return sources[i];
        }
    }
    return 0;
}

struct watch {
    patina_handle source; /* 0 unless it is on that one's list */
    struct waiter waiter;
};

/* -EAGAIN if the source is not ready, or closed. */
static long start_watch(struct watch *watch, patina_handle handle, struct alarm *alarm)
{
    struct object *source = lock_object(handle, KIND_SOURCE);

    watch->source = 0;
    if (!source)
        return -EAGAIN;
    long status = enter(source, KIND_SOURCE, side_of(handle), &watch->waiter, alarm);
    if (status < 0)
        return unlock_with(source, status);
    watch->source = handle;
    status = readiness(source, KIND_SOURCE, side_of(handle));
    return unlock_with(source, status == -EAGAIN ? status : 0);
}

static void end_watch(struct watch *watch)
{
    struct object *source = lock_object(watch->source, KIND_SOURCE);

    if (source) {
        leave(source, KIND_SOURCE, side_of(watch->source), &watch->waiter);
        unlock_and_pass_on(source, 0);
    }
}

/* Lets go of the event's lock. */
static long sleep_on_all(struct object *event, uint64_t deadline)
{
    const patina_handle *sources = event->allocation;
    struct watch watches[event->event.count + 1];
    struct alarm alarm = {.deadline = deadline};
    uint32_t started = 0;
    long status = -EAGAIN;

    for (; started < event->event.count && status == -EAGAIN; started++)
        status = start_watch(&watches[started], sources[started], &alarm);
    janus_unlock(&event->lock);
    if (status == -EAGAIN)
        status = sleep_for(&alarm);
    while (started)
        end_watch(&watches[--started]);
    return status;
}

patina_handle patina_event_wait(patina_handle event, uint64_t deadline)
{
    struct object *object = lock_object(event, KIND_EVENT);

    for (long slept = 0; object;) {
        patina_handle source = find_ready(object);
        struct janus_waiter self;

        if (source)
            return unlock_with(object, source);
        if (slept < 0 || has_passed(deadline))
            return unlock_with(object, slept < 0 ? slept : -ETIMEDOUT);
        janus_add_waiter(&object->waiters, &self, RECEIVER);
        slept = sleep_on_all(object, deadline);
        object = lock_object(event, KIND_EVENT);
        if (object)
            janus_remove_waiter(&object->waiters, &self);
    }
    return -EBADF;
}
