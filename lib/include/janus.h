/* What Janus offers a component beyond the C library and its interfaces. All of it is public. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernel/abi/errors.h"

/* A deadline that never comes. */
#define JANUS_FOREVER UINT64_MAX

/*
 * Define this to prepare a component. It runs once, after the C constructors and before main.
 * No client starts until it has returned; to give up, call exit with a status other than 0.
 */
void janus_init(void);

/*
 * A server defines this to release what a stopped client held. It runs on a thread of its own once
 * the client's last call has returned, and earlier too if a call lingers. It may name a client that
 * never called. The client's regions stay mapped until the last run returns; without this function,
 * use them only during a call.
 */
void janus_client_gone(uint64_t client);

/* The id of the component of that name in the spec, for the control interface, or -ESRCH. */
long janus_find(const char *name);

/* Nanoseconds since boot: CLOCK_MONOTONIC, and the clock of every deadline. */
uint64_t janus_now(void);

/* The running thread's id, which is the same in every component that the thread calls. */
uint32_t janus_thread(void);

/* The core that the running thread belongs to. A thread never moves. */
uint32_t janus_core(void);

/* A bit for each core that this component's own threads may run on. */
uint64_t janus_cores(void);

/*
 * The pthreads that the calling thread creates from now on run on that core. At first they run on
 * its own. -EINVAL unless the core is one of janus_cores.
 */
long janus_create_threads_on(uint32_t core);

/* In a server function: who called. No other component, past or future, has the same value. */
uint64_t janus_caller(void);

/* Words for a negative status: a transport error or a negated errno value. */
const char *janus_strerror(long status);

/* Memory that a client shares with one server. INTERFACE_share makes it, filled with zeros. */
struct janus_region {
    uint32_t id;
    void *base;
    size_t size;
};

/*
 * Gives a region back, and zeroes `*region`; -ENOENT unless it is the caller's. Its addresses fault
 * from then on. One page, and one for each 2 MiB, stay in use until the next region takes its id.
 */
long janus_region_free(struct janus_region *region);

/*
 * In a server function: the address of bytes that the caller passed, or NULL unless all of them
 * lie in a region that this caller shares with this server. The caller can change them at any
 * time: copy before you validate.
 */
void *janus_region_bytes(uint32_t region, uint64_t offset, uint64_t length);
