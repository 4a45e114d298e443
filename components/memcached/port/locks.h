/*
 * A request takes about ten mutexes, all of the default type. In the C library such a mutex is a
 * janus_lock, so these take it without a call.
 */
#pragma once

#include <janus/lock.h>
#include <pthread.h>

static inline struct janus_lock *port_lock_of(pthread_mutex_t *mutex)
{
    return (struct janus_lock *)&mutex->__u.__vi[1]; /* musl's _m_lock */
}

static inline __attribute__((always_inline)) int port_mutex_lock(pthread_mutex_t *mutex)
{
    janus_lock(port_lock_of(mutex));
    return 0;
}

static inline __attribute__((always_inline)) int port_mutex_unlock(pthread_mutex_t *mutex)
{
    janus_unlock(port_lock_of(mutex));
    return 0;
}

#define pthread_mutex_lock port_mutex_lock
#define pthread_mutex_unlock port_mutex_unlock
