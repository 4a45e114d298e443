/* Threads' names, which musl keeps in Linux's /proc. Weak, since a program may bring its own. */
#define _GNU_SOURCE
#include <string.h>

#include <janus/lock.h>

#include "lib/libc/musl.h"
#include "lib/libc/thread_state.h"

static struct janus_lock lock;

weak int pthread_setname_np(pthread_t thread, const char *text)
{
    struct thread_name name = {.is_set = true};
    int tid = thread->tid;

    if (strlcpy(name.text, text, sizeof(name.text)) >= sizeof(name.text))
        return ERANGE;
    if (!tid)
        return ESRCH;
    janus_lock_holding_signals(&lock);
    state_of(tid)->name = name;
    janus_unlock_releasing_signals(&lock);
    return 0;
}

weak int pthread_getname_np(pthread_t thread, char *text, size_t room)
{
    struct thread_name name;
    int tid = thread->tid;

    if (room < sizeof(name.text))
        return ERANGE;
    if (!tid)
        return ESRCH;
    janus_lock_holding_signals(&lock);
    name = state_of(tid)->name;
    janus_unlock_releasing_signals(&lock);
    strlcpy(text, name.is_set ? name.text : janus_self.name, sizeof(name.text));
    return 0;
}
