/* Copying and deleting capabilities keeps the gates' tables in step with them. */
#include "kernel/capability.h"

#include "kernel/core.h"
#include "kernel/syscall.h"

uint64_t capability_table_pages(uint64_t slots)
{
    return pages_for(sizeof(struct capability_table) + slots * sizeof(struct capability));
}

struct capability_table *capability_table_make(struct memory *memory, uint64_t slots)
{
    struct capability_table *table = memory_take_object(memory, capability_table_pages(slots));

    table->size = slots;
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
    *retype.to = (struct capability){.type = CAPABILITY_TABLE,
                                     .table = capability_table_make(retype.memory, slots)};
    return 0;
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

static void empty_slot(struct capability_table *table, uint64_t slot)
{
    struct thread *thread = dispatched_by(table, slot);

    if (thread)
        thread->dcb->core_tag = 0;
    if (slot < GATE_SLOTS && table->owner && table->owner->gate_table)
        table->owner->gate_table[slot].server = 0;
    table->slots[slot].type = CAPABILITY_EMPTY;
}

long sys_capability_copy(const struct request *request)
{
    struct capability_table *own = request->core->component->table;
    struct capability *target = request_capability(request, 1, CAPABILITY_TABLE);
    uint64_t from = request->arguments[0];
    uint64_t slot = request->arguments[2];
    bool with_gate = request->arguments[3] & COPY_WITH_GATE;
    bool may_replace = request->arguments[3] & COPY_REPLACE;

    if (!target || from >= own->size || slot >= target->table->size)
        return KERNEL_BAD_CAPABILITY;
    struct capability_table *table = target->table;
    const struct capability original = own->slots[from];
    /* A memory capability holds the state of its retyping, so there can be only one. */
    if (original.type == CAPABILITY_EMPTY || original.type == CAPABILITY_MEMORY)
        return KERNEL_BAD_CAPABILITY;
    if (!may_replace && table->slots[slot].type != CAPABILITY_EMPTY)
        return KERNEL_IN_USE;
    if (with_gate && !may_have_gate(table, slot, &original))
        return KERNEL_BAD_ARGUMENT;

    empty_slot(table, slot);
    table->slots[slot] = original;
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

long sys_capability_delete(const struct request *request)
{
    struct capability *target = request_capability(request, 0, CAPABILITY_TABLE);
    uint64_t slot = request->arguments[1];

    if (!target || slot >= target->table->size)
        return KERNEL_BAD_CAPABILITY;
    empty_slot(target->table, slot);
    return 0;
}
