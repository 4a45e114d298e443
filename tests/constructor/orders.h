/* What the director can have the other components do. Arguments are x, y and z, in that order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum {
    MICROSECOND = 1000,
    MILLISECOND = 1000 * MICROSECOND,
    SECOND = 1000 * MILLISECOND,
    STAIN = 0x5a5a5a5a5a5a5a5a,
};

/* A puppet runs an order on its caller's thread, or with one of these starts it and returns. */
enum {
    ON_MAIN = 1 << 8,
    ON_PTHREAD = 1 << 9,
};

enum order {
    COUNT_CALLS, /* how often this instance has had this order */
    JOIN,        /* waits for the result of an order that it started */
    CRASH,       /* which of CRASHES */
    CRASH_AFTER_YIELD,
    EXIT,  /* status */
    SLEEP, /* nanoseconds */
    SPIN,  /* for ever */
    WORK,  /* for ever, with the store and the constructor */
    SPINS_SO_FAR,
    SECRET_ADDRESS,
    READ,                /* address */
    WRITE,               /* address */
    JUMP,                /* address; for the rogue */
    READ_THROUGH_SERVER, /* address; for the rogue */
    CRASH_IN_FRAME,      /* the frame pointer to forge */

    DELEGATE,     /* server, client */
    REVOKE,       /* server, client */
    COUNT_DENIED, /* component, thread: how many of the controller's functions give -EPERM */
    THREAD_ID,
    TAKE_PRIORITY, /* priority */
    KERNEL_CALLS,  /* that one call to the store takes */
    CHATTER,       /* spins, writing to the console what does not show */
    SAY,           /* the first two arguments of system_write */

    SHARE,        /* bytes -> the id of a region with the store, checked to be zeros and stained */
    STAIN_POOL,   /* the same for all that is left of its pool -> pages */
    STAIN_STACK,  /* -> stained words found on the stack and in thread-local data beforehand */
    USE_UP_HEAP,  /* -> bytes, if malloc ends with ENOMEM */
    MAKE_THREADS, /* at most so many -> how many, if pthread_create refuses only with EAGAIN */
    MAKE_BARE_THREAD, /* straight from the constructor */

    /* A puppet passes the rest on to the store. */
    STORE_WHO,
    STORE_CRASH,
    STORE_AWAIT_ENTRY, /* until a thread is inside one of the next four */
    STORE_HOLD_LOCK,   /* blocked until STORE_RELEASE */
    STORE_SPIN,        /* with the lock, until STORE_RELEASE */
    STORE_SLEEP,       /* with the lock, for an hour */
    STORE_AWAIT_NEWS,  /* with the lock, until janus_client_gone runs */
    STORE_RELEASE,
    STORE_COUNT_UNLOCKS, /* by those four; -EBUSY while one has the lock */
    STORE_TOUCH,         /* region, offset, length -> the first byte plus the last, or -EFAULT */
    STORE_DESCRIBE,      /* region -> its bytes, from the constructor */
    STORE_KEEP,          /* region -> its address; janus_client_gone reads it */
    STORE_KEPT_WORD,     /* what that found */
    STORE_COUNT_NEWS,    /* client -> runs of janus_client_gone for it */
    STORE_STALL_NEWS,    /* the next run waits for STORE_RELEASE */
    STORE_READ,          /* address */
    STORE_STAIN_STACK,
    STORE_LEAVE_STAIN, /* -> the address of a stained word on this thread's stack there */
    STORE_USE_LIBC,
};

/* Each is a function of the puppet's. */
#define CRASHES(X)                                                                                 \
    X(read_null)                                                                                   \
    X(write_null)                                                                                  \
    X(read_unmapped)                                                                               \
    X(write_code)                                                                                  \
    X(read_kernel)                                                                                 \
    X(run_data)                                                                                    \
    X(call_null)                                                                                   \
    X(divide_by_zero)                                                                              \
    X(single_step)                                                                                 \
    X(break_point)                                                                                 \
    X(invalid_instruction)                                                                         \
    X(halt_cpu)                                                                                    \
    X(write_port)                                                                                  \
    X(raise_interrupt)                                                                             \
    X(load_bad_segment)                                                                            \
    X(read_non_canonical)                                                                          \
    X(push_non_canonical)                                                                          \
    X(x87_exception)                                                                               \
    X(call_abort)                                                                                  \
    X(fail_assertion)                                                                              \
    X(raise_signal)                                                                                \
    X(call_leaf)                                                                                   \
    X(call_leaf_by_pointer)                                                                        \
    X(recurse)                                                                                     \
    X(recurse_in_large_frames)                                                                     \
    X(frame_beyond_the_guard)                                                                      \
    X(frame_beyond_the_component)                                                                  \
    X(huge_alloca)                                                                                 \
    X(negative_array_length)

#define AS_ENUMERATOR(name) CRASH_##name,
enum crash {
    CRASHES(AS_ENUMERATOR) CRASH_COUNT
};

static inline long sleep_for(uint64_t nanoseconds)
{
    struct timespec time = {nanoseconds / SECOND, nanoseconds % SECOND};

    return -clock_nanosleep(CLOCK_MONOTONIC, 0, &time, NULL);
}

/* Returns how many of the words were stained already. */
static inline long stain(volatile uint64_t *words, size_t bytes)
{
    long found = 0;

    for (size_t i = 0; i < bytes / sizeof *words; i++) {
        found += words[i] == STAIN; /* NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult) */
        words[i] = STAIN;
    }
    return found;
}

static __attribute__((noinline, unused)) long stain_stack(void)
{
    uint64_t words[1024];

    __asm__("" : "=m"(words));
    return stain(words, sizeof words);
}
