#include "flows.h"

#include <janus/tables.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "share.h"

enum {
    /* Ticks are about a second long. */
    TICK_SHIFT = 30,
    ALL_FLOWS = LOOSE_FLOWS + OPEN_FLOWS,
    HASH_CHAINS = 1 << 16,
    SWEPT_AT_ONCE = 16,
};

enum stage {
    UNUSED,
    HEARD,
    ACCEPTING, /* the tenant has sent its SYN and ACK */
    OPEN,
    CLOSING,
};

struct flow {
    struct address peer;
    uint64_t name; /* the component, the protocol and the ports */
    struct flow *same_hash;
    TAILQ_ENTRY(flow) by_use;
    uint32_t awaited; /* the acknowledgement of all that was sent, which a forger cannot know */
    uint32_t stage : 3;
    uint32_t used_at : 29;
};

enum kind {
    KIND_LOOSE,
    KIND_OPEN,
    KINDS,
};

/* One tenant's. */
struct flows {
    TAILQ_HEAD(, flow) by_use[KINDS]; /* with the longest unused first */
    uint32_t count[KINDS];
    struct flow *latest; /* that was looked for; it may since be anybody's, or unused */
};

static struct flows *JANUS_BY_COMPONENT(flows_by_component);
static struct flow pool[ALL_FLOWS] LARGE;
static struct flow *by_hash[HASH_CHAINS] LARGE;
static struct flow *returned; /* linked by same_hash */
static uint32_t ever_used;
static struct share shares[KINDS];
/* Peers choose the keys, and must not be able to make them collide. */
static uint64_t secrets[3];

/* Each tenant must be sure of one, so very many tenants need more than the pool. */
static uint32_t extra_flows(uint32_t tenants)
{
    return tenants > LOOSE_FLOWS / 2 ? tenants - LOOSE_FLOWS / 2 : 0;
}

size_t flows_bytes(uint32_t tenants)
{
    return extra_flows(tenants) * sizeof(struct flow);
}

bool flows_divide(uint32_t tenants)
{
    static struct flow *extra;

    if (extra_flows(tenants) && !(extra = calloc(1, flows_bytes(tenants))))
        return false;
    for (uint32_t i = 0; i < extra_flows(tenants); i++) {
        extra[i].same_hash = returned;
        returned = &extra[i];
    }
    shares[KIND_LOOSE] =
        share_divide(LOOSE_FLOWS + extra_flows(tenants), tenants, MOST_RESERVED_FLOWS);
    shares[KIND_OPEN] = share_divide(OPEN_FLOWS, tenants, MOST_RESERVED_FLOWS);
    for (size_t i = 0; i < sizeof secrets / sizeof *secrets; i++)
        secrets[i] = (uint64_t)random_number() << 32 | random_number();
    for (uint32_t i = 0; i < janus_self.ids.components; i++) {
        TAILQ_INIT(&flows_by_component[i].by_use[KIND_LOOSE]);
        TAILQ_INIT(&flows_by_component[i].by_use[KIND_OPEN]);
        flows_by_component[i].latest = pool;
    }
    return true;
}

static uint64_t name_of(uint16_t component, struct conversation with)
{
    return (uint64_t)component << 48 | (uint64_t)with.protocol << 32 | (uint32_t)with.port << 16 |
           with.peer_port;
}

static uint64_t mix(uint64_t a, uint64_t b)
{
    unsigned __int128 product = (unsigned __int128)a * b;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline bool is_for(const struct flow *flow, struct address peer, uint64_t name)
{
    return flow->name == name && address_equal(flow->peer, peer);
}

/* Where the flow is linked, or would be. */
static inline struct flow **place_of(struct address peer, uint64_t name)
{
    uint64_t hash = mix(mix(peer.first ^ secrets[0], peer.second ^ secrets[1]), name ^ secrets[2]);
    struct flow **link = &by_hash[hash % HASH_CHAINS];

    while (*link && !is_for(*link, peer, name))
        link = &(*link)->same_hash;
    return link;
}

static __attribute__((noinline)) struct flow *search(struct flows *own, struct address peer,
                                                     uint64_t name)
{
    struct flow *flow = *place_of(peer, name);

    if (flow)
        own->latest = flow;
    return flow;
}

/* NULL if there is none. */
static inline struct flow *find(uint16_t component, struct conversation with)
{
    struct flows *own = &flows_by_component[component];
    uint64_t name = name_of(component, with);

    return is_for(own->latest, with.peer, name) ? own->latest : search(own, with.peer, name);
}

static struct flows *owner_of(const struct flow *flow)
{
    return &flows_by_component[flow->name >> 48];
}

static enum kind kind_at(enum stage stage)
{
    return stage == OPEN ? KIND_OPEN : KIND_LOOSE;
}

static void unlist(struct flow *flow)
{
    enum kind kind = kind_at(flow->stage);

    TAILQ_REMOVE(&owner_of(flow)->by_use[kind], flow, by_use);
    share_return(&shares[kind], &owner_of(flow)->count[kind]);
}

static void enlist(struct flow *flow, enum stage stage, uint64_t now)
{
    enum kind kind = kind_at(stage);

    TAILQ_INSERT_TAIL(&owner_of(flow)->by_use[kind], flow, by_use);
    share_take(&shares[kind], &owner_of(flow)->count[kind]);
    flow->stage = stage;
    flow->used_at = now >> TICK_SHIFT;
}

static void forget(struct flow *flow)
{
    unlist(flow);
    *place_of(flow->peer, flow->name) = flow->same_hash;
    *flow = (struct flow){.same_hash = returned};
    returned = flow;
}

static void forget_if_idle(struct flow *flow, enum kind kind, uint64_t now)
{
    uint64_t safe_time = kind == KIND_OPEN ? OPEN_SAFE_TIME : LOOSE_SAFE_TIME;

    if (flow && flow->stage != UNUSED && kind_at(flow->stage) == kind &&
        now >= ((flow->used_at + 1ULL) << TICK_SHIFT) + safe_time)
        forget(flow);
}

static bool may_grow(const struct flows *own, enum kind kind)
{
    return share_allows(&shares[kind], own->count[kind]);
}

/* Whether the tenant can have one more without losing any that is in use. */
static bool finds_room(const struct flows *own, enum kind kind, uint64_t now)
{
    static uint32_t hands[KINDS];

    if (may_grow(own, kind))
        return true;
    forget_if_idle(TAILQ_FIRST(&own->by_use[kind]), kind, now);
    for (int i = 0; i < SWEPT_AT_ONCE; i++)
        forget_if_idle(&pool[hands[kind]++ % MAX(ever_used, 1)], kind, now);
    return may_grow(own, kind);
}

static void make_loose_room(const struct flows *own, uint64_t now)
{
    if (finds_room(own, KIND_LOOSE, now))
        return;
    forget(TAILQ_FIRST(&own->by_use[KIND_LOOSE]));
    /* One that grew while the pool was emptier goes back to its share. */
    if (!may_grow(own, KIND_LOOSE))
        forget(TAILQ_FIRST(&own->by_use[KIND_LOOSE]));
}

/* A connection beyond its tenant's share stays loose, and so works while it is in use. */
static __attribute__((noinline)) void relist(struct flow *flow, enum stage stage, uint64_t now)
{
    if (stage == OPEN && flow->stage != OPEN && !finds_room(owner_of(flow), KIND_OPEN, now))
        stage = flow->stage;
    if (stage != OPEN && flow->stage == OPEN)
        make_loose_room(owner_of(flow), now);
    unlist(flow);
    enlist(flow, stage, now);
}

static inline void use(struct flow *flow, enum stage stage, uint64_t now)
{
    bool is_in_place = stage == flow->stage && (stage == OPEN || !TAILQ_NEXT(flow, by_use));

    if (!is_in_place || flow->used_at != now >> TICK_SHIFT)
        relist(flow, stage, now);
}

static __attribute__((noinline)) void add(const struct flows *own, struct address peer,
                                          uint64_t name, uint64_t now)
{
    make_loose_room(own, now);

    struct flow *flow = returned ? returned : &pool[ever_used++];
    returned = flow->same_hash;
    *flow = (struct flow){.peer = peer, .name = name};
    *place_of(peer, name) = flow;
    enlist(flow, HEARD, now);
}

static enum stage after_hearing(const struct flow *flow, const struct tcp *segment)
{
    if (segment->flags & TCP_RST)
        return flow->stage == CLOSING ? CLOSING : HEARD;
    if (flow->stage == ACCEPTING && segment->flags & TCP_ACK &&
        swap32(segment->acknowledgement) == flow->awaited)
        return OPEN;
    return flow->stage;
}

/* After its FIN a tenant only acknowledges, and what it acknowledges has just reached it. */
static enum stage after_sending(struct flow *flow, const struct tcp *segment, uint32_t bytes)
{
    uint32_t end = swap32(segment->sequence) + bytes - tcp_header_bytes(segment);

    if (segment->flags & (TCP_FIN | TCP_RST))
        return CLOSING;
    if (segment->flags & TCP_SYN) {
        flow->awaited = swap32(segment->sequence) + 1;
        return ACCEPTING;
    }
    if (flow->stage == HEARD || (flow->stage == OPEN && (int32_t)(end - flow->awaited) > 0))
        flow->awaited = end;
    return flow->stage == HEARD ? OPEN : flow->stage;
}

uint32_t flows_note(uint16_t component, struct conversation with, const struct tcp *segment,
                    uint64_t now)
{
    struct flows *own = &flows_by_component[component];
    struct flow *flow = find(component, with);

    if (flow) {
        use(flow, segment ? after_hearing(flow, segment) : HEARD, now);
        return ALL_FLOWS;
    }
    add(own, with.peer, name_of(component, with), now);
    return may_grow(own, KIND_LOOSE) ? ALL_FLOWS : own->count[KIND_LOOSE];
}

bool flows_include(uint16_t component, struct conversation with)
{
    return find(component, with);
}

bool flows_answer(uint16_t component, struct conversation with, const struct tcp *segment,
                  uint32_t segment_bytes, uint64_t now)
{
    struct flow *flow = find(component, with);

    if (!flow || segment_opens(segment))
        return false;
    use(flow, segment ? after_sending(flow, segment, segment_bytes) : HEARD, now);
    return true;
}

bool flows_close_one(uint16_t component, struct conversation *with, uint32_t *sequence,
                     uint64_t now)
{
    struct flow *flow = TAILQ_FIRST(&flows_by_component[component].by_use[KIND_OPEN]);

    if (!flow)
        return false;
    *with = (struct conversation){flow->peer, flow->name, flow->name >> 16, PROTOCOL_TCP};
    *sequence = flow->awaited;
    relist(flow, CLOSING, now);
    return true;
}

bool flows_forget_some(uint16_t component)
{
    const struct flows *own = &flows_by_component[component];

    for (int i = 0; i < PACKETS_PER_TURN; i++) {
        struct flow *flow =
            TAILQ_FIRST(&own->by_use[own->count[KIND_OPEN] ? KIND_OPEN : KIND_LOOSE]);

        if (!flow)
            return true;
        forget(flow);
    }
    return false;
}
