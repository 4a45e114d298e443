/* Copying and deleting capabilities keeps the gates' tables in step with them. */
#include "kernel/objects/capability.h"

#include "kernel/cores.h"
#include "kernel/syscall.h"

_Static_assert(sizeof(struct capability) == CAPABILITY_BYTES, "others count a table's pages");
_Static_assert(sizeof(struct capability_table) == CAPABILITY_TABLE_BYTES, "the same");

static uint64_t slots_in(uint64_t pages)
{
    return (pages * PAGE_BYTES - sizeof(struct capability_table)) / sizeof(struct capability);
}

/* Zeroes the next few pages, and adds the slots that lie in them. Returns how many it still lacks.
 */
static long grow(struct capability_table *table, uint64_t zeroed_pages, uint64_t full_size)
{
    uint64_t pages = smaller(capability_table_pages(full_size) - zeroed_pages, MAX_FRAMES_PER_CALL);

    zero_pages((char *)table + zeroed_pages * PAGE_BYTES, pages);
    table->full_size = full_size;
    table->size = smaller(slots_in(zeroed_pages + pages), full_size);
    return (long)(full_size - table->size);
}

struct capability_table *capability_table_make(struct memory *memory, uint64_t slots)
{
    struct capability_table *table = memory_take_object(memory, capability_table_pages(slots));

    table->size = table->full_size = slots;
    return table;
}

long sys_capability_table_create(const struct request *request)
{
    uint64_t slots = request->arguments[2];
    struct retype retype;

    if (slots > MAX_CAPABILITY_SLOTS)
        return KERNEL_BAD_ARGUMENT;
    long error = retype_check(request, capability_table_pages(slots), &retype);
    if (error)
        return error;
    if (capability_table_pages(slots) > 1 &&
        capability_table_pages(slots) > memory_adjacent_pages(retype.memory))
        return KERNEL_OUT_OF_MEMORY;
    struct capability_table *table =
        memory_take_unzeroed(retype.memory, capability_table_pages(slots));
    long lacking = grow(table, 0, slots);

    *retype.to = (struct capability){.type = CAPABILITY_TABLE, .table = table};
    return lacking;
}

long sys_capability_table_grow(const struct request *request)
{
    struct capability_table *table = request->subject->table;

    return grow(table, capability_table_pages(table->size), table->full_size);
}

long sys_capability_table_destroy(const struct request *request)
{
    struct capability_table *table = request->subject->table;

    if (table->owner)
        return KERNEL_IN_USE;
    uint64_t pages = capability_table_pages(table->full_size);
    const uint64_t left = pages - smaller(pages, MAX_PAGES_PER_CALL);

    /* It stays a whole, smaller table, until its first page goes. */
    if (left)
        table->size = smaller(table->size, table->full_size = slots_in(left));
    else
        request->subject->type = CAPABILITY_EMPTY;
    while (pages-- > left)
        memory_release(kernel_to_physical(table) + pages * PAGE_BYTES);
    return (long)left;
}

static bool may_have_gate(const struct capability_table *table, uint64_t slot,
                          const struct capability *capability)
{
    if (capability->type != CAPABILITY_ENDPOINT || slot >= GATE_SLOTS || !table->owner)
        return false;
    const struct component *server = component_alive(capability->endpoint.server);
    return server && component_reaches(table->owner, server);
}

/* The thread, if this slot is the one that lets its core's scheduler dispatch it. */
static struct thread *dispatched_by(const struct capability_table *table, uint64_t slot)
{
    const struct capability *capability = &table->slots[slot];

    if (capability->type != CAPABILITY_THREAD || slot != THREAD_SLOTS + capability->thread->id)
        return NULL;
    const struct component *scheduler = capability->thread->core->scheduler;
    return scheduler && scheduler == table->owner ? capability->thread : NULL;
}

/* Whether a call or a dispatch on another core may be acting on the capability. */
static bool may_be_in_use(const struct capability *capability)
{
    return capability->type == CAPABILITY_THREAD || (capability->type == CAPABILITY_ENDPOINT &&
                                                     component_exists(capability->endpoint.server));
}

static void empty_slot(const struct core *core, struct capability_table *table, uint64_t slot)
{
    struct thread *thread = dispatched_by(table, slot);
    bool was_in_use = may_be_in_use(&table->slots[slot]);

    if (thread)
        thread->dcb->core_tag = 0;
    if (slot < GATE_SLOTS && table->owner && table->owner->gate_table)
        table->owner->gate_table[slot].server = 0;
    table->slots[slot].type = CAPABILITY_EMPTY;
    /* A component that may change its own table must keep its threads from racing with that. */
    if (was_in_use && table->owner && table->owner != core->component)
        cores_settle(core);
}

static void fill_slot(struct capability *slot, const struct capability *original)
{
    if (original->type == CAPABILITY_ENDPOINT) {
        slot->endpoint.function = original->endpoint.function;
        slot->endpoint.server = original->endpoint.server;
    } else {
        slot->object = original->object;
    }
    slot->type = original->type;
}

static bool may_overwrite(const struct capability *slot, uint64_t flags)
{
    if (slot->type == CAPABILITY_ENDPOINT && flags & COPY_SPARE_LIVE &&
        component_alive(slot->endpoint.server))
        return false;
    return slot->type == CAPABILITY_EMPTY ||
           (flags & COPY_REPLACE && slot->type != CAPABILITY_MEMORY);
}

/* For a request that goes on "table, slot, flags". */
static long grant(const struct request *request, const struct capability original)
{
    struct capability *target = request_capability(request, 1, CAPABILITY_TABLE);
    uint64_t slot = request->arguments[2];
    bool with_gate = request->arguments[3] & COPY_WITH_GATE;

    if (!target || slot >= target->table->size)
        return KERNEL_BAD_CAPABILITY;
    struct capability_table *table = target->table;
    if (!may_overwrite(&table->slots[slot], request->arguments[3]))
        return KERNEL_IN_USE;
    if (with_gate && !may_have_gate(table, slot, &original))
        return KERNEL_BAD_ARGUMENT;

    /* From a destroyed server to its successor, no caller finds the slot empty in between. */
    if (original.type != CAPABILITY_ENDPOINT || table->slots[slot].type != CAPABILITY_ENDPOINT ||
        may_be_in_use(&table->slots[slot]))
        empty_slot(request->core, table, slot);
    fill_slot(&table->slots[slot], &original);
    if (with_gate) {
        /* A gate on another core reads the server first, so that is written last. */
        volatile struct gate_entry *entry = &table->owner->gate_table[slot];
        entry->function = original.endpoint.function;
        entry->server = original.endpoint.server;
    }
    struct thread *thread = dispatched_by(table, slot);
    if (thread)
        thread->dcb->core_tag = thread->core->scb->core_tag;
    return 0;
}

long sys_capability_copy(const struct request *request)
{
    const struct capability_table *own = request->core->component->table;
    const uint64_t from = request->arguments[0];

    /* A memory capability holds its pool, which pages refer to: it stays one, and where it is. */
    if (from >= own->size || own->slots[from].type == CAPABILITY_EMPTY ||
        own->slots[from].type == CAPABILITY_MEMORY)
        return KERNEL_BAD_CAPABILITY;
    return grant(request, own->slots[from]);
}

long sys_endpoint_create(const struct request *request)
{
    const struct component *server = request->subject->component;

    if (!server->live_identity)
        return KERNEL_BAD_CAPABILITY;
    return grant(request,
                 (struct capability){CAPABILITY_ENDPOINT,
                                     .endpoint = {server->identity, request->arguments[4]}});
}

long sys_capability_delete(const struct request *request)
{
    struct capability_table *table = request->subject->table;
    uint64_t slot = request->arguments[1];

    if (slot >= table->size)
        return KERNEL_BAD_CAPABILITY;
    if (table->slots[slot].type == CAPABILITY_MEMORY)
        return KERNEL_IN_USE;
    empty_slot(request->core, table, slot);
    return 0;
}
