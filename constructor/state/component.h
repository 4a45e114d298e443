/*
 * The constructor's view of each component. The constructor is a server like any other: it runs on
 * its callers' threads, and can be preempted.
 */
#pragma once

#include <janus.h>
#include <janus/tables.h>

#include "constructor/state/lock.h"
#include "constructor/state/plan.h"
#include "constructor/state/queue.h"
#include "lib/containers/list.h"

enum {
    /* It has only a first generation. */
    CONSTRUCTOR_IDENTITY = 1ULL << 32 | CONSTRUCTOR_ID,
};

enum component_state {
    COMPONENT_GONE,
    COMPONENT_LOADING,
    COMPONENT_LOADED, /* and waiting for its servers */
    COMPONENT_STARTING,
    COMPONENT_READY,
    COMPONENT_STOPPING, /* its threads and its servers are letting go of it */
    COMPONENT_RESTING,  /* before a restart; it keeps its emptied pool */
};

/* What starts afresh each time that a component is loaded. */
struct instance {
    uint64_t identity;
    uint64_t loaded_at;
    uint64_t device_bytes;  /* used of its device area */
    uint64_t cores_used;    /* a bit for each that it has had a thread on */
    uint32_t thread_count;  /* with those that it has destroyed */
    uint16_t free_thread;   /* the last of those, or 0 */
    uint32_t region_count;  /* with those that it has given back */
    uint32_t free_region;   /* the last of those, or 0 */
    bool has_image_in_heap; /* or has had: an alias of its file area */
    bool has_set_aside;     /* as a flat component */
    bool was_ready;
    bool was_reconnected; /* after that: its clients' calls lead to it */

    /* Once it has stopped. */
    bool will_restart;
    bool failed_to_start;
    bool threads_have_left;
    uint8_t status;
    uint32_t servers_done; /* how many have let go of it */
    uint32_t children_destroyed;
    uint32_t children_deleted;
    uint64_t stopped_at;
    uint64_t due; /* the supervisor's next look at it */

    /* As a server that watches its clients. */
    bool watches_clients;
    uint32_t watcher;           /* thread */
    struct component *departed; /* the client that it is letting go of, or NULL */
};

/* A new program, until an instance of it is ready. It lies on the stack of whoever waits for it. */
struct trial {
    const struct bound_program *earlier; /* after the end, whichever has not been kept, or NULL */
    bool earlier_failed_to_start;
    bool earlier_was_running;
    uint64_t probation; /* the nanoseconds that it goes on for after that, if there is a main */
    uint64_t passes_at; /* 0 until those have begun */
    long outcome;
};

struct component {
    const struct plan_component *plan;
    const struct plan_template *template;
    const struct bound_program *program; /* NULL while the place is vacant */
    const char *name;
    uint64_t base;
    uint32_t page_table;     /* slot */
    uint32_t adjacent_pages; /* its pool has them for good */
    uint64_t pool_quota;     /* in pages, with those that it has set aside */
    uint32_t living_threads;
    /* Each has ids of its own, so none can use up another's. */
    uint32_t first_thread;
    uint32_t first_region;
    uint32_t links_end; /* where its part of the table of who holds what ends */
    struct supervisor *supervisor;
    struct queued turn; /* in its supervisor's agenda, or among a server's starters */
    struct list_node set_out;
    struct list waiters; /* for it to become ready or gone */
    uint32_t waiter_count;

    /* As a server. */
    struct heap starters;      /* clients that wait for it to be ready, by rank */
    struct heap early_notices; /* by when they are due */
    struct heap last_notices;  /* by their clients' ranks */

    /* Job locks. */
    struct janus_lock pool_lock;       /* for taking from its pool */
    struct janus_lock stop_lock;       /* until all who wait for it have been told of its stop */
    struct janus_lock delegation_lock; /* for changing who holds calls to it */

    enum component_state state;
    bool main_is_running;
    bool is_unwanted;         /* it was destroyed while it was loading */
    bool has_passed_calls_on; /* that it held, and so others' may depend on its own */
    bool is_losing_regions;   /* as a deleted server */
    bool has_new_program;     /* and the console has not said so yet */
    uint64_t back_off;
    const struct bound_program *next_program; /* for its next instance, if that is another */
    struct trial *trial;
    uint32_t tenure;             /* how often the place has been vacated */
    uint32_t others_generations; /* of those who had it before, for `janus status` */
    uint32_t next_vacant;        /* id */
    uint32_t first_vacant;       /* of its template, if this is the first place */
    struct instance instance;
};

/* By id. */
extern struct component *components;

static inline uint32_t component_id(const struct component *component)
{
    return component - components;
}

static inline bool component_has(const struct component *component, enum plan_flag flag)
{
    return component->template->flags & flag;
}

/* Lower for a more urgent one. */
static inline uint32_t component_rank(const struct component *component)
{
    return UINT32_MAX - component->template->priority;
}

/* Whether so many bytes at that address all lie among the component's own addresses. */
static inline bool component_spans(const struct component *component, uint64_t address,
                                   uint64_t bytes)
{
    return address - component->base < KEY_BYTES &&
           bytes <= KEY_BYTES - (address - component->base);
}

/* Whether it has a kernel object that has not been stopped. */
static inline bool component_is_built(const struct component *component)
{
    return component->state >= COMPONENT_LOADED && component->state <= COMPONENT_READY;
}

/* The caller's place in the plan. The instance that called may have gone since. */
static inline struct component *calling_component(void)
{
    return &components[janus_component_id(janus_caller())];
}

/* Takes the lock and returns the caller; NULL, without the lock, if the caller has stopped. */
struct component *lock_for_caller(void);

/*
 * The same, with the job lock of its pool too. It may stop in any pause, but its pool stays until
 * this thread has left.
 */
struct component *lock_pool_of_caller(void);
long unlock_pool_with(long status);
