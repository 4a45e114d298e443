#include "kernel/boot/constructor.h"

#include "kernel/abi/layout.h"
#include "kernel/cores.h"
#include "kernel/memory/page_table.h"
#include "kernel/memory/system_domain.h"

enum {
    STACK_PAGES = 8,
};

struct loader {
    struct memory *memory;
    uint64_t page_table;
};

static void map(const struct loader *loader, uint64_t offset, uint64_t physical, uint64_t pages,
                unsigned flags)
{
    uint64_t address = key_base(CONSTRUCTOR_KEY) + offset;

    paging_map(loader->page_table, address, physical, pages, page_table_attributes(address, flags),
               loader->memory);
}

static void *map_zeros(const struct loader *loader, uint64_t offset, uint64_t pages)
{
    void *zeros = memory_take_object(loader->memory, pages);

    map(loader, offset, kernel_to_physical(zeros), pages, MAP_WRITABLE);
    return zeros;
}

static void load_program(const struct loader *loader, const struct program *program)
{
    uint64_t text = image_to_physical(image_payload) + program->offset;
    uint64_t rodata = (uint64_t)program->text_pages * PAGE_BYTES;
    uint64_t data = rodata + (uint64_t)program->rodata_pages * PAGE_BYTES;
    uint64_t blank_pages = program->bss_pages + program_table_pages(program, &ids);

    map(loader, 0, text, program->text_pages, MAP_EXECUTABLE);
    map(loader, rodata, text + rodata, program->rodata_pages, 0);
    __builtin_memcpy(map_zeros(loader, data, program->data_pages + blank_pages),
                     physical_to_kernel(text + data), (uint64_t)program->data_pages * PAGE_BYTES);
}

static void grant_everything(struct component *component, struct thread *thread,
                             const struct free_memory *free)
{
    struct capability *slots = component->table->slots;

    slots[BOOT_SLOT_CORE].type = CAPABILITY_CORE;
    slots[BOOT_SLOT_TIMER].type = CAPABILITY_TIMER;
    slots[BOOT_SLOT_COUNTERS].type = CAPABILITY_COUNTERS;
    slots[BOOT_SLOT_DEAD_ENDPOINT].type = CAPABILITY_ENDPOINT;
    slots[BOOT_SLOT_PORTS].type = CAPABILITY_PORTS;
    slots[BOOT_SLOT_INTERRUPTS].type = CAPABILITY_INTERRUPTS;
    slots[BOOT_SLOT_DEVICE_MEMORY].type = CAPABILITY_DEVICE_MEMORY;
    slots[BOOT_SLOT_PAGE_TABLE] =
        (struct capability){CAPABILITY_PAGE_TABLE, .page_table = component->page_table};
    slots[BOOT_SLOT_CAPABILITY_TABLE] =
        (struct capability){CAPABILITY_TABLE, .table = component->table};
    slots[BOOT_SLOT_COMPONENT] = (struct capability){CAPABILITY_COMPONENT, .component = component};
    slots[BOOT_SLOT_THREAD] = (struct capability){CAPABILITY_THREAD, .thread = thread};
    slots[BOOT_SLOT_MEMORY].type = CAPABILITY_MEMORY;
    /* Less what boot has taken, which is never given back. */
    for (unsigned i = 0; i < free->count; i++)
        slots[BOOT_SLOT_MEMORY].memory.quota += memory_make_common(&free->ranges[i]);
}

struct thread *constructor_make(struct core *core, struct memory *memory,
                                const struct free_memory *free)
{
    const struct payload *payload = physical_to_kernel(image_to_physical(image_payload));
    const uint64_t base = key_base(CONSTRUCTOR_KEY);
    const struct loader loader = {memory, page_table_make(memory, false)};

    load_program(&loader, &payload->constructor);
    map_zeros(&loader,
              STACK_AREA + (BOOT_THREAD_ID + 1ULL) * STACK_STRIDE -
                  (uint64_t)STACK_PAGES * PAGE_BYTES,
              STACK_PAGES);
    map(&loader, DEVICE_AREA + PAGE_BYTES, kernel_to_physical(payload), payload->pages, 0);
    *(struct boot_info *)map_zeros(&loader, DEVICE_AREA, 1) = (struct boot_info){
        .payload = base + DEVICE_AREA + PAGE_BYTES,
        .ticks_per_second = machine.ticks_per_second,
        .machine = machine.features,
        .core_count = core_count,
        .found = machine.found,
    };

    struct component *component =
        component_make(memory, CONSTRUCTOR_ID, CONSTRUCTOR_KEY, loader.page_table,
                       capability_table_make(memory, boot_slot_count(&ids)));
    component->first_stack = base + first_stack_top(payload->constructor.tls_bytes);
    struct thread *thread =
        thread_make(memory, core, BOOT_THREAD_ID, component, base + payload->constructor.start);
    grant_everything(component, thread, free);
    return thread;
}
