/* musl's internal locks, its streams' locks and spin locks, all with priority inheritance. */
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lock_wait.h"

#include "lock.h"

void janus_lock_holding_signals(struct janus_lock *lock)
{
    janus_hold_signals();
    janus_lock(lock);
}

void janus_unlock_releasing_signals(struct janus_lock *lock)
{
    janus_unlock(lock);
    janus_release_signals();
}

void __lock(volatile int *word)
{
    janus_lock_holding_signals((struct janus_lock *)word);
}

/* While there is one thread, malloc unlocks without having locked. */
void __unlock(volatile int *word)
{
    if (*word)
        janus_unlock_releasing_signals((struct janus_lock *)word);
}

/* A negative word means that the stream needs no lock, so its waiters leave another mark. */
int __lockfile(FILE *stream)
{
    int self = (int)janus_active_thread();

    if ((stream->lock & ~MAYBE_WAITERS) == self)
        return 0;
    if (a_cas(&stream->lock, 0, self)) {
        struct janus_contender contender = {(_Atomic uint32_t *)&stream->lock, MAYBE_WAITERS, 0, 0};

        /* A handler that used the stream could otherwise wait for this very thread's turn. */
        janus_hold_signals();
        while (janus_contend(&contender, stream->lock, JANUS_FOREVER) < 0)
            continue;
        janus_release_signals();
    }
    return 1;
}

void __unlockfile(FILE *stream)
{
    janus_hand_over((_Atomic uint32_t *)&stream->lock, MAYBE_WAITERS);
}

/* Spin locks block: spinning would never let a preempted holder of lower priority finish. */
int pthread_spin_lock(pthread_spinlock_t *lock)
{
    struct janus_contender self = {(_Atomic uint32_t *)lock, LOCK_IS_CONTENDED, LOCK_IS_DEMANDED,
                                   0};
    long status;

    if (janus_try_lock((struct janus_lock *)lock))
        return 0;
    janus_hold_signals();
    do {
        pause_lock_wait(&self);
        status = janus_contend(&self, *self.word, JANUS_FOREVER);
    } while (status < 0);
    janus_release_signals();
    return 0;
}

int pthread_spin_trylock(pthread_spinlock_t *lock)
{
    return janus_try_lock((struct janus_lock *)lock) ? 0 : EBUSY;
}

int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    if ((*(volatile int *)lock & LOCK_OWNER) != janus_active_thread())
        return EPERM;
    janus_unlock((struct janus_lock *)lock);
    return 0;
}
