#include "constructor/loader.h"

#include <janus/call.h>
#include <string.h>

#include "constructor/date.h"
#include "constructor/image.h"
#include "constructor/memory.h"
#include "constructor/spaces.h"

#define TRY(operation)                                                                             \
    do {                                                                                           \
        long tried = (operation);                                                                  \
        if (tried < 0)                                                                             \
            return tried;                                                                          \
    } while (0)

enum {
    /* For the constructor's own mappings, and the boot thread's stack in the scheduler. */
    CONSTRUCTOR_POOL_PAGES = 64,
};

/* Holds an endpoint on its way to a client. */
static uint32_t spare_slot;

static uint64_t data_offset(const struct program *program)
{
    return (uint64_t)(program->text_pages + program->rodata_pages) * PAGE_BYTES;
}

/* The params follow the bss, and the name follows them. */
static uint64_t params_offset(const struct program *program)
{
    return data_offset(program) + (uint64_t)(program->data_pages + program->bss_pages) * PAGE_BYTES;
}

static uint64_t name_bytes(const struct component *component)
{
    uint64_t length = 0;

    while (component->name[length])
        length++;
    return length + 1;
}

static uint64_t writable_pages(const struct component *component)
{
    const struct plan_component *entry = component->plan;

    return entry->program.data_pages + entry->program.bss_pages +
           pages_for(entry->params_bytes + name_bytes(component));
}

/* Writes at an offset from the component's base that lies in its writable pages. */
static long write_data(const struct component *component, uint64_t offset, const void *from,
                       uint64_t bytes)
{
    if (component_id(component) == CONSTRUCTOR_ID) {
        memcpy((void *)(component->base + offset), from, bytes);
        return 0;
    }
    return pool_write(component, component->first_data_frame,
                      offset - data_offset(&component->plan->program), from, bytes);
}

static struct janus_self describe(const struct component *component)
{
    const struct plan_component *entry = component->plan;
    char *params = (char *)(component->base + params_offset(&entry->program));

    return (struct janus_self){
        .features = entry->program.features,
        .machine = boot->machine,
        .base = component->base,
        .first_context = component->base + first_stack_top(entry->program.tls_bytes),
        .ticks_per_second = boot->ticks_per_second,
        .boot_ticks = janus_self.boot_ticks,
        .boot_unix_seconds = janus_self.boot_unix_seconds,
        .name = params + entry->params_bytes,
        .params = params,
        .params_bytes = entry->params_bytes,
        .serves = !!(entry->flags & PLAN_SERVES),
        .tls_bytes = entry->program.tls_bytes,
    };
}

/* Text and read-only data stay in the payload, so replicas share them. */
static long load_program(struct component *component)
{
    const struct plan_component *entry = component->plan;
    const struct program *program = &entry->program;
    struct frames text = {BOOT_SLOT_PAYLOAD, program->offset / PAGE_BYTES, program->text_pages};
    struct frames rodata = {BOOT_SLOT_PAYLOAD, text.first + text.count, program->rodata_pages};
    uint64_t data = data_offset(program);
    uint64_t params = params_offset(program);
    struct janus_self self = describe(component);

    TRY(memory_map(component, 0, text, MAP_EXECUTABLE, component));
    TRY(memory_map(component, text.count * PAGE_BYTES, rodata, 0, component));
    long first = memory_map_zeros(component, data, writable_pages(component), component);
    TRY(first);
    component->first_data_frame = first;
    TRY(write_data(component, data, image_at(program->offset + data),
                   (uint64_t)program->data_pages * PAGE_BYTES));
    TRY(write_data(component, params, image_at(entry->params), entry->params_bytes));
    TRY(write_data(component, params + entry->params_bytes, component->name,
                   name_bytes(component)));
    return write_data(component, program->self, &self, sizeof self);
}

static long configure(const struct component *component)
{
    const struct program *program = &component->plan->program;
    uint64_t base = component->base;

    /* Locks, output and memory must work at any depth, so two servers are past the limit. */
    return kernel_call(SYS_COMPONENT_CONFIGURE, component->capability, base + program->serve,
                       base + program->serve_from_kernel, base + program->linux_entry,
                       base + first_stack_top(program->tls_bytes) - JANUS_ENTRY_GAP,
                       component_id(component) <= SCHEDULER_ID);
}

static long make_pool(struct component *component, uint64_t pages)
{
    uint32_t memory = system_memory(pages);

    component->pool = slot_allocate();
    return memory ? kernel_call(SYS_MEMORY_SPLIT, memory, component->pool, pages)
                  : KERNEL_OUT_OF_MEMORY;
}

long loader_adopt_constructor(void)
{
    struct component *self = &components[CONSTRUCTOR_ID];

    janus_self.boot_unix_seconds = date_read_unix_seconds();
    janus_self.boot_ticks = __builtin_ia32_rdtsc();
    janus_self = describe(self);
    self->page_table = BOOT_SLOT_PAGE_TABLE;
    self->capability_table = BOOT_SLOT_CAPABILITY_TABLE;
    self->capability = BOOT_SLOT_COMPONENT;
    spare_slot = slot_allocate();
    TRY(make_pool(self, CONSTRUCTOR_POOL_PAGES + components[SCHEDULER_ID].plan->stack_pages));
    return configure(self);
}

long loader_create(struct component *component)
{
    const struct plan_component *entry = component->plan;
    uint32_t id = component_id(component);
    uint32_t slots =
        id == SCHEDULER_ID ? THREAD_SLOTS + MAX_THREADS : SLOT_FIRST_IMPORT + entry->link_count;

    TRY(make_pool(component, entry->memory_pages + writable_pages(component)));
    TRY(spaces_place(component));
    TRY(load_program(component));
    component->capability_table = slot_allocate();
    TRY(kernel_call(SYS_CAPABILITY_TABLE_CREATE, component->pool, component->capability_table,
                    slots));
    component->capability = slot_allocate();
    long identity = kernel_call(SYS_COMPONENT_CREATE, component->pool, component->capability, id,
                                entry->key, component->page_table, component->capability_table);
    TRY(identity);
    component->identity = identity;
    return configure(component);
}

long loader_grant(const struct component *component, uint32_t slot, uint32_t from)
{
    return kernel_call(SYS_CAPABILITY_COPY, from, component->capability_table, slot, false);
}

static long link_import(const struct component *client, const struct plan_link *link, uint32_t slot)
{
    const struct component *server = &components[link->server];
    bool by_gate =
        uses_gates() && slot < GATE_SLOTS && server != client && spaces_contain(client, server);
    struct janus_import import = {
        by_gate ? CALLGATE_ADDRESS : client->base + client->plan->program.call_kernel, slot};

    TRY(kernel_call(SYS_ENDPOINT_CREATE, server->capability, spare_slot,
                    server->base + link->function));
    long status =
        kernel_call(SYS_CAPABILITY_COPY, spare_slot, client->capability_table, slot, by_gate);
    kernel_call(SYS_CAPABILITY_DELETE, BOOT_SLOT_CAPABILITY_TABLE, spare_slot);
    TRY(status);
    return write_data(client, link->import, &import, sizeof import);
}

long loader_link(const struct component *component)
{
    for (uint32_t i = 0; i < component->plan->link_count; i++)
        TRY(link_import(component, &image_links(component)[i], SLOT_FIRST_IMPORT + i));
    if (component->plan->flags & PLAN_GRANTS_COUNTERS)
        TRY(loader_grant(component, SLOT_COUNTERS, BOOT_SLOT_COUNTERS));
    return 0;
}
