/*
 * Thread-specific data. A deletion cannot walk a list of threads, since callers' threads are on
 * none. So each thread drops its own values of deleted keys when it next looks at any.
 */
#include <threads.h>

#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"

typedef void destructor(void *);

/* musl's pthread_create makes room for this many bytes of values. */
volatile size_t __pthread_tsd_size = sizeof(void *) * PTHREAD_KEYS_MAX;

static struct janus_lock lock;
static _Atomic uint64_t deletions;
static struct {
    bool is_used;
    destructor *destroy;
    _Atomic uint64_t deleted_at; /* as a count of deletions */
} keys[PTHREAD_KEYS_MAX];

static void **own_values(void)
{
    void **values = __pthread_self()->tsd;
    uint64_t *seen = &own_state()->deletions_seen;
    uint64_t now = deletions;

    for (size_t key = 0; *seen != now && key < PTHREAD_KEYS_MAX; key++) {
        if (keys[key].deleted_at > *seen)
            values[key] = NULL;
    }
    *seen = now;
    return values;
}

int __pthread_key_create(pthread_key_t *made, destructor *destroy)
{
    pthread_key_t key = 0;

    janus_lock_holding_signals(&lock);
    while (key < PTHREAD_KEYS_MAX && keys[key].is_used)
        key++;
    if (key < PTHREAD_KEYS_MAX) {
        keys[key].is_used = true;
        keys[key].destroy = destroy;
        *made = key;
    }
    janus_unlock_releasing_signals(&lock);
    return key < PTHREAD_KEYS_MAX ? 0 : EAGAIN;
}
weak_alias(__pthread_key_create, pthread_key_create);

int __pthread_key_delete(pthread_key_t key)
{
    janus_lock_holding_signals(&lock);
    keys[key].deleted_at = deletions + 1;
    deletions++;
    keys[key].is_used = false;
    keys[key].destroy = NULL;
    janus_unlock_releasing_signals(&lock);
    return 0;
}
weak_alias(__pthread_key_delete, pthread_key_delete);

static void *get_value(pthread_key_t key)
{
    return own_values()[key];
}
weak_alias(get_value, pthread_getspecific);
weak_alias(get_value, tss_get);

int pthread_setspecific(pthread_key_t key, const void *value)
{
    own_values()[key] = (void *)value;
    return 0;
}

int tss_set(tss_t key, void *value)
{
    own_values()[key] = value;
    return thrd_success;
}

/* A destructor may set values again. */
void __pthread_tsd_run_dtors(void)
{
    bool ran = true;

    for (int round = 0; ran && round < PTHREAD_DESTRUCTOR_ITERATIONS; round++) {
        ran = false;
        for (size_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
            destructor *destroy = keys[key].destroy;
            void *value = destroy ? own_values()[key] : NULL;

            if (value) {
                own_values()[key] = NULL;
                destroy(value);
                ran = true;
            }
        }
    }
}
