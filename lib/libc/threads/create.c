/*
 * musl's pthread_create, which links the new thread in beside its creator. A caller's thread is on
 * the list only for that long: its state here vanishes with its own component.
 */
#define _GNU_SOURCE
#include "lib/libc/life.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"

/* The lock on the list of threads holds its owner's tid, so its waiters can lend their urgency. */
static void wait_or_lend(volatile int *word, volatile int *waiters, int value, int is_private)
{
    if (word != &__thread_list_lock) {
        __wait(word, waiters, value, is_private);
        return;
    }
    a_inc(waiters);
    /* It needs no mark, and owes no release: whoever unlocks it goes by the count of waiters. */
    struct janus_contender contender = {.word = (_Atomic uint32_t *)word};
    while (*word == value)
        janus_await_turn(&contender, value, JANUS_FOREVER);
    a_dec(waiters);
}

static void wake_or_release(volatile int *word, int count, int is_private)
{
    /* The others may be robust mutexes, which pthread_exit lets go of. */
    if (word != &__pthread_self()->detach_state)
        janus_wake_contender(word, false);
    if (word != &__thread_list_lock)
        __wake(word, count, is_private);
}

#define __wait wait_or_lend
#define __wake wake_or_release
#define __pthread_create create_beside_self
#define __pthread_exit leave_list_and_exit
static _Noreturn void leave_list_and_exit(void *);
static int create_beside_self(pthread_t *restrict, const pthread_attr_t *restrict,
                              void *(*)(void *), void *restrict);
/* Found from musl's src/internal. */
#include <../thread/pthread_create.c>
#undef __pthread_create
#undef __pthread_exit

_Noreturn void __pthread_exit(void *result)
{
    /* Off the list, a caller's thread would pass for the last one, and end the component. */
    janus_join_thread_list();
    leave_list_and_exit(result);
}

int __pthread_create(pthread_t *restrict made, const pthread_attr_t *restrict attributes,
                     void *(*function)(void *), void *restrict argument)
{
    bool has_joined = janus_join_thread_list();
    int error = create_beside_self(made, attributes, function, argument);

    if (has_joined)
        janus_leave_thread_list();
    return error;
}
