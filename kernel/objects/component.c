#include "kernel/objects/component.h"

#include "kernel/cores.h"
#include "kernel/memory/flat.h"
#include "kernel/memory/system_domain.h"
#include "kernel/syscall.h"

struct component *_Atomic *components;
uint64_t component_id_mask;
uint32_t *component_generations;

void components_init(struct memory *memory)
{
    component_id_mask = UINT64_MAX >> __builtin_clzll(ids.components - 1);
    components =
        memory_take_object(memory, pages_for((component_id_mask + 1) * sizeof *components));
    component_generations =
        memory_take_object(memory, pages_for(ids.components * sizeof *component_generations));
}

struct component *component_make(struct memory *memory, uint32_t id, uint32_t key,
                                 uint64_t page_table, struct capability_table *table)
{
    struct component *component = memory_take_unzeroed(memory, 1);

    *component = (struct component){
        .identity = (uint64_t)++component_generations[id] << 32 | id,
        .id = id,
        .key = key,
        .rights = component_rights(key),
        .page_table = page_table,
        .table = table,
        .depth_limit = MAX_CALL_DEPTH,
    };
    component->live_identity = component->identity;
    if (flat_of(page_table)) {
        component->scb_offset = flat_scb_offset(key);
        /* For its program's pages. The page table keeps it from writing the SCBs. */
        component->rights &= ~(3U << 2 * PUBLIC_KEY);
    } else if (system_domain_has_gates(page_table)) {
        component->gate_table = memory_take_object(memory, 1);
        system_domain_map_gate_table(id, component->gate_table);
    }
    records[id] = (struct record){.identity = component->identity, .rights = component->rights};
    table->owner = component;
    components[id] = component;
    return component;
}

bool component_reaches(const struct component *client, const struct component *server)
{
    uint64_t shared = *paging_key_entries(server->page_table, server->key);

    return client->gate_table && server->gate_table && client->key != server->key && shared &&
           paging_same_node(*paging_key_entries(client->page_table, server->key), shared);
}

void component_stop(struct component *component)
{
    /* In this order: a return that a gate hands over, for a caller that looks alive, is a fault. */
    component->live_identity = 0;
    *(volatile uint64_t *)&records[component->id].identity = 0;
}

long sys_component_create(const struct request *request)
{
    uint64_t id = request->arguments[2];
    uint64_t key = request->arguments[3];
    struct capability *page_table = request_capability(request, 4, CAPABILITY_PAGE_TABLE);
    struct capability *table = request_capability(request, 5, CAPABILITY_TABLE);
    struct retype retype;
    long error = retype_check(request, COMPONENT_PAGES, &retype);

    if (error)
        return error;
    if (!page_table || !table)
        return KERNEL_BAD_CAPABILITY;
    if (id == 0 || id >= ids.components || !is_component_key(key) ||
        !flat_admits(page_table->page_table, key))
        return KERNEL_BAD_ARGUMENT;
    /* An identity must never recur, nor look like an error. */
    if (components[id] || table->table->owner || component_generations[id] == INT32_MAX)
        return KERNEL_IN_USE;

    struct component *component =
        component_make(retype.memory, id, key, page_table->page_table, table->table);
    *retype.to = (struct capability){.type = CAPABILITY_COMPONENT, .component = component};
    return (long)component->identity;
}

long sys_component_configure(const struct request *request)
{
    struct component *component = request->subject->component;
    const uint64_t *arguments = request->arguments;

    if (!component->live_identity)
        return KERNEL_BAD_CAPABILITY;
    for (int i = 1; i <= 4; i++) {
        if (arguments[i] >> KEY_SHIFT != component->key)
            return KERNEL_BAD_ARGUMENT;
    }

    struct record *record = &records[component->id];
    record->entry = arguments[1];
    component->entry = arguments[2];
    component->linux_entry = arguments[3];
    component->first_stack = record->first_stack = arguments[4];
    /* The last frame is kept for the report of a fault. */
    component->depth_limit =
        arguments[5] & COMPONENT_PAST_DEPTH_LIMIT ? FRAME_COUNT - 2 : MAX_CALL_DEPTH;
    if (arguments[5] & COMPONENT_HOLDS_SYSTEM_KEY)
        record->rights = component->rights &= SYSTEM_RIGHTS;
    return 0;
}

long sys_component_stop(const struct request *request)
{
    if (request->subject->component == request->core->component)
        return KERNEL_IN_USE;
    component_stop(request->subject->component);
    cores_settle(request->core);
    return 0;
}

long sys_component_destroy(const struct request *request)
{
    const struct component *component = request->subject->component;

    if (component->live_identity)
        return KERNEL_IN_USE;
    for (uint32_t i = 0; i < core_count; i++) {
        if (component == cores[i]->scheduler)
            return KERNEL_IN_USE;
    }

    system_domain_unmap_gate_table(component->id);
    components[component->id] = NULL;
    request->subject->type = CAPABILITY_EMPTY;
    cores_settle(request->core);
    component->table->owner = NULL;
    if (component->gate_table)
        memory_release(kernel_to_physical(component->gate_table));
    memory_release(kernel_to_physical(component));
    return 0;
}
