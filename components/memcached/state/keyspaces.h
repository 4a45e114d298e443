/* A keyspace is what its clients see as a whole memcached: keys, flushes, statistics and memory. */
#pragma once

#include <janus/self.h>
#include <stdatomic.h>

#include "pages.h"
#include "upstream.h"

/* What has happened to the items of one size class. */
struct class_counts {
    _Atomic uint64_t evicted;
    _Atomic uint64_t reclaimed;
    _Atomic uint64_t outofmemory;
};

/* `stats reset` clears these. */
struct keyspace_counts {
    _Atomic uint64_t total_items;
    _Atomic uint64_t total_connections;
    _Atomic uint64_t rejected_connections;
    _Atomic uint64_t evicted_unfetched;
    _Atomic uint64_t expired_unfetched;
    struct class_counts classes[MAX_NUMBER_OF_SLAB_CLASSES];
};

struct keyspace {
    /* Mixed into each hash, so that equal keys of two keyspaces never meet in a bucket. */
    uint32_t salt;

    /* These three stand in for memcached's settings of the same names. */
    int detail_enabled;
    rel_time_t oldest_live;
    uint64_t oldest_cas;

    _Atomic uint32_t flushes; /* since 1.6.38, in place of oldest_cas */
    _Atomic uint64_t last_cas;
    _Atomic uint64_t items;
    _Atomic uint64_t item_bytes;
    _Atomic unsigned connections;
    bool sizes_enabled;
    bool is_verbose;
    _Atomic rel_time_t last_report;
    struct prefixes *prefixes;
    SLIST_HEAD(, client) clients;
    pthread_mutex_t slots_lock;
    TAILQ_HEAD(, connection) slots; /* its clients' open connections */
    struct holding holding;
    struct keyspace_counts counts;
} __attribute__((aligned(64)));

extern struct keyspace *keyspaces;
extern unsigned keyspace_count;
extern struct keyspace **keyspace_of_client;

/* janus_caller, without a call. It is 0 on memcached's own threads. */
static inline uint64_t calling_client(void)
{
    return janus_context()->caller;
}

static inline struct keyspace *calling_keyspace(void)
{
    return keyspace_of_client[janus_component_id(calling_client())];
}

static inline struct keyspace *keyspace_holding(struct holding *holding)
{
    return (struct keyspace *)((char *)holding - offsetof(struct keyspace, holding));
}

static inline uint32_t keyspace_hash(const struct keyspace *keyspace, const void *key,
                                     size_t length)
{
    return (hash)(key, length) ^ keyspace->salt;
}

/* How many components the spec lets call. */
unsigned keyspaces_count_clients(void);

/* Reads which client has which keyspace, as the composer has it from the spec. */
void keyspaces_start(void);

/* Tells the console why a request failed, if the keyspace asked for that with `verbosity 1`. */
void keyspace_report(struct keyspace *keyspace, const char *event);
