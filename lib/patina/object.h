/*
 * What handles name. An object's place in the table is never freed, so a stale handle can always be
 * checked, and its lock taken. Everything in it but `handle` needs that lock.
 */
#pragma once

#include <janus/waiters.h>
#include <patina.h>

#include "ring.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

/* A handle is a generation, then the object's offset in the table, whose low bits hold its kind. */
enum {
    MOST_OBJECTS = 1024,
    OBJECT_BYTES = 128,
    GENERATION_STEP = MOST_OBJECTS * OBJECT_BYTES,
};

enum kind {
    KIND_MUTEX = 1 << 0,
    KIND_SEMAPHORE = 1 << 1,
    KIND_TIMER = 1 << 2,
    KIND_EVENT = 1 << 3,
    KIND_RECEIVER = 1 << 4,
    KIND_SENDER = 1 << 5, /* a channel within the component is both */

    KIND_CHANNEL = KIND_RECEIVER | KIND_SENDER,
    KIND_SOURCE = KIND_SEMAPHORE | KIND_TIMER | KIND_CHANNEL,
};

/*
 * One end of a channel between components. The manager's functions are reached through pointers, so
 * that only a program that makes such an end needs the manager in its deps.
 */
struct remote {
    uint32_t region;
    uint32_t familiar; /* a thread that needs no introduction, or 0 */
    uint64_t peer;     /* identities; the peer's is 0 until it has connected */
    uint64_t manager;
    uint64_t sleeps;                    /* in steps of SLEEPER_SERIAL */
    long (*introduce)(struct remote *); /* before the running thread waits */
    void (*relay)(uint32_t region, uint32_t thread);
    void (*close)(struct remote *);
};

struct object {
    struct janus_lock lock; /* a mutex is just this */
    _Atomic uint32_t owed_wake;
    _Atomic patina_handle handle; /* 0 while it is free */
    struct janus_waiter *waiters; /* their keys are sides; only channels have a SENDER side */
    struct remote *remote;
    void *allocation; /* to free with it */
    union {
        struct {
            uint32_t count, most;
        } semaphore;
        struct {
            uint64_t next, period;
        } timer;
        struct {
            uint32_t count, turn; /* the sources are its allocation */
        } event;
        struct ring ring;
        struct object *next_free;
    };
} __attribute__((aligned(OBJECT_BYTES)));

_Static_assert(sizeof(struct object) == OBJECT_BYTES, "a handle holds an offset");

extern struct object patina_objects[MOST_OBJECTS] __attribute__((visibility("hidden")));

/* A free object to fill in and open, or NULL. */
struct object *patina_allocate(void);
patina_handle patina_open(struct object *object, enum kind kind);

/* For one that is not open. It frees `allocation` too. */
void patina_free(struct object *object);

/* 0 with the lock; or, without it, -EBADF or -ETIMEDOUT. */
long patina_lock_contended(struct object *object, patina_handle handle, uint64_t deadline);

/* Returns `status`, so that it can be a fast path's last step, and that path needs no frame. */
long patina_unlock_contended(struct object *object, long status);

static inline bool is_kind(patina_handle handle, enum kind kinds)
{
    return handle & kinds;
}

static inline struct object *object_of(patina_handle handle)
{
    char *object = (char *)patina_objects + (handle & (GENERATION_STEP - OBJECT_BYTES));

    /* Or else GCC computes it again for each field. */
    __asm__("" : "+r"(object));
    return (struct object *)object;
}

static inline bool is_open(patina_handle handle, enum kind kinds)
{
    return is_kind(handle, kinds) && object_of(handle)->handle == handle;
}

static inline long unlock_with(struct object *object, long status)
{
    if (__builtin_expect(SWAP_IF(&object->lock.word, janus_active_thread(), 0), 1))
        return status;
    return patina_unlock_contended(object, status);
}

static inline bool take_lock(struct object *object)
{
    return SWAP_IF(&object->lock.word, 0, janus_active_thread());
}

/* For fast paths. With the lock, the object must still be checked to have that handle. */
static inline bool try_lock(patina_handle handle, enum kind kinds)
{
    return __builtin_expect(is_open(handle, kinds) && take_lock(object_of(handle)), 1);
}

/* For a handle that was open. As patina_lock_contended. */
static inline long relock(struct object *object, patina_handle handle, uint64_t deadline)
{
    if (object->handle != handle)
        return -EBADF;
    if (__builtin_expect(!take_lock(object), 0))
        return patina_lock_contended(object, handle, deadline);
    return object->handle == handle ? 0 : unlock_with(object, -EBADF);
}

static inline long lock_until(patina_handle handle, enum kind kinds, uint64_t deadline)
{
    return is_kind(handle, kinds) ? relock(object_of(handle), handle, deadline) : -EBADF;
}

/* The object with its lock, or NULL unless the handle is open and of one of those kinds. */
static inline struct object *lock_object(patina_handle handle, enum kind kinds)
{
    return lock_until(handle, kinds, JANUS_FOREVER) == 0 ? object_of(handle) : NULL;
}
