/* Boot: finds the machine, sets up its cores, and starts the constructor. */
#include "kernel/boot/constructor.h"
#include "kernel/boot/cores.h"
#include "kernel/boot/multiboot.h"
#include "kernel/console.h"
#include "kernel/sync.h"
#include "kernel/system_domain.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/clock.h"

enum {
    MULTIBOOT_LOADER_MAGIC = 0x2badb002,
    /* Covers all that boot takes but the constructor's program and the direct map. */
    BOOT_PAGES = 1024,
};

static struct free_memory free;

static void add_free(uint64_t start, uint64_t end)
{
    if (start < end && free.count < MAX_BOOT_MEMORIES)
        free.ranges[free.count++] = memory_range(start, (end - start) / PAGE_BYTES);
}

/* Lists the RAM above the image, and returns the largest range that is mapped already. */
static struct memory *find_free_memory(const struct payload *payload)
{
    const uint64_t mapped = (uint64_t)BOOT_MAPPED_GIB << 30;
    uint64_t first = kernel_to_physical(payload) + (uint64_t)payload->pages * PAGE_BYTES;
    uint64_t needed = BOOT_PAGES + payload->pages + payload->constructor.bss_pages +
                      machine.core_count * CORE_AREA_BYTES / PAGE_BYTES;
    struct memory *largest = NULL;

    for (unsigned i = 0; i < machine.ram_count; i++) {
        uint64_t start = machine.ram[i].start > first ? machine.ram[i].start : first;
        uint64_t end = machine.ram[i].end;

        add_free(start, end < mapped ? end : mapped);
        add_free(start > mapped ? start : mapped, end);
        /* A node for each gibibyte, and some for the range's ragged ends. */
        needed += ((end - machine.ram[i].start) >> 30) + 5;
    }
    for (struct memory *range = free.ranges; range < &free.ranges[free.count]; range++) {
        if (range->base < mapped && (!largest || range->end > largest->end))
            largest = range;
    }
    if (!largest || largest->end < needed)
        panic("too little memory to boot");
    return largest;
}

/* Called by start.asm. */
__attribute__((used)) _Noreturn void kernel_main(uint32_t magic, uint32_t information)
{
    const struct payload *payload = physical_to_kernel(image_to_physical(image_payload));

    console_init();
    if (magic != MULTIBOOT_LOADER_MAGIC)
        panic("the boot loader does not speak Multiboot");
    machine.exits_through_qemu = multiboot_has_option(information, "exit=qemu");
    cpu_detect(!multiboot_has_option(information, "mpk=off"));
    multiboot_read_ram(information);
    if (payload->magic != PAYLOAD_MAGIC)
        panic("the image holds no components");

    cores_prepare();
    struct memory *memory = find_free_memory(payload);
    paging_init(memory);
    system_domain_init(memory);
    struct core *core = cores_make(memory);
    cpu_load(&core->cpu);
    clock_init();
    apic_init(memory);
    cores_start_others(memory);

    struct registers registers;
    thread_resume(core, &registers, constructor_make(core, memory, &free));
    sync_exit(core, &registers);
    context_enter(&registers);
}
