/* Boot: finds the machine, sets up its cores, and starts the constructor. */
#include "kernel/boot/constructor.h"
#include "kernel/boot/cores.h"
#include "kernel/boot/multiboot.h"
#include "kernel/boot/ram.h"
#include "kernel/boot/timers.h"
#include "kernel/console.h"
#include "kernel/memory/system_domain.h"
#include "kernel/sync.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/descriptors.h"
#include "kernel/x86/features.h"

enum {
    /* Covers all that boot takes but the constructor's program, tables by id and the direct map. */
    BOOT_PAGES = 256,
};

static struct free_memory free;

/* The kernel's and the constructor's, and more than enough for their nodes. */
static uint64_t table_pages(const struct payload *payload)
{
    const struct id_counts *counts = &payload->ids;
    uint64_t pages = program_table_pages(&payload->constructor, counts) +
                     pages_for(counts->components * (sizeof *records + 3 * sizeof *components) +
                               counts->threads * (sizeof *dcbs + sizeof *threads) +
                               boot_slot_count(counts) * sizeof(struct capability));

    return pages + pages / (NODE_ENTRIES / 2);
}

/* Lists the RAM outside the image, and returns the largest range that is mapped already. */
static struct memory *find_free_memory(const struct payload *payload)
{
    const uint64_t mapped = (uint64_t)BOOT_MAPPED_GIB << 30;
    const struct ram_range image = {image_to_physical(image_text),
                                    kernel_to_physical(payload) +
                                        (uint64_t)payload->pages * PAGE_BYTES};
    uint64_t needed = BOOT_PAGES + table_pages(payload) + payload->constructor.data_pages +
                      payload->constructor.bss_pages + payload->pages / NODE_ENTRIES +
                      machine.core_count * CORE_AREA_BYTES / PAGE_BYTES;
    struct memory *largest = NULL;
    bool image_fits = false;

    ram_list_free(&free, image, mapped);
    for (const struct ram_range *ram = machine.ram; ram < &machine.ram[machine.ram_count]; ram++) {
        /* A node for each gibibyte, and some for the range's ragged ends. */
        needed += ((ram->end - ram->start) >> 30) + 5;
        image_fits |= ram->start <= image.start && image.end <= ram->end;
    }
    for (struct memory *range = free.ranges; range < &free.ranges[free.count]; range++) {
        if (range->start < mapped / PAGE_BYTES && (!largest || range->quota > largest->quota))
            largest = range;
    }
    if (!image_fits)
        panic("too little memory to boot: the image does not lie in free RAM");
    if (!largest || largest->quota < needed)
        panic("too little memory to boot");
    return largest;
}

static void map_apic(struct memory *memory)
{
    machine.apic_frame = (msr_read(MSR_APIC_BASE) & PAGE_ADDRESS) / PAGE_BYTES;
    paging_map_kernel(APIC_ADDRESS, machine.apic_frame * PAGE_BYTES, 1, PAGE_UNCACHED, memory);
}

/* Called by start.asm. */
__attribute__((used)) _Noreturn void kernel_main(uint32_t magic, uint32_t information)
{
    const struct payload *payload = physical_to_kernel(image_to_physical(image_payload));

    console_init();
    descriptors_load_early();
    const void *root_pointer = multiboot_read(magic, information);
    features_detect();
    if (!machine.ram_count)
        panic("the boot loader gave no memory map");
    if (payload->magic != PAYLOAD_MAGIC)
        panic("the image holds no components");
    if (features_apic_id() > MAX_APIC_ID)
        panic("the first core's APIC id is above 254, where no device's interrupt reaches");

    acpi_init(root_pointer);
    cores_prepare();
    struct memory *memory = find_free_memory(payload);
    paging_init(memory);
    system_domain_init(memory, payload->ids);
    components_init(memory);
    threads_init(memory);
    struct core *core = cores_make(memory);
    cpu_load(&core->cpu);
    timers_measure_clock();
    paging_close_window();
    map_apic(memory);
    apic_init();
    cores_start_others(memory);

    struct registers registers;
    thread_resume(core, &registers, constructor_make(core, memory, &free));
    sync_exit(core, &registers);
    context_enter(&registers);
}
