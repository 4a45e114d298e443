/*
 * Boots an image on the host's own CPU and protection keys, and ends with the system's status:
 *
 *     runner IMAGE GATES_OFFSET PAYLOAD_OFFSET MEMORY_MIB CORES
 *
 * Without arguments it only tries whether this host allows that. See docs/internals/measuring.md.
 */
#include <asm/hwcap2.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "entry.h"
#include "kernel/boot/constructor.h"
#include "kernel/console.h"
#include "kernel/cores.h"
#include "kernel/memory/system_domain.h"
#include "spaces.h"

const struct gates_header *gates_in_ram;
const char (*payload_in_ram)[];

/* Returns the pages that it takes. */
static uint64_t load_image(const char *path, uint64_t ram_bytes)
{
    FILE *file = fopen(path, "rbe");
    size_t bytes = file ? fread(ram, 1, ram_bytes, file) : 0;

    if (!file || !feof(file))
        fail("read the image");
    fclose(file);
    return pages_for(bytes);
}

/* Only the first runs. The others are there for programs that act differently on several. */
static struct core *make_cores(uint32_t count)
{
    static struct core all[MAX_CORES];

    for (; core_count < count && core_count < MAX_CORES; core_count++) {
        struct core *core = cores[core_count] = &all[core_count];

        core->cpu.number = core->apic_id = core_count;
        core->is_idle = core_count > 0;
        core->scb = &scbs[core_count];
        core->scb->core_tag = core_count + 1;
        core->scb_address = SCBS_ADDRESS + core_count * sizeof *scbs;
    }
    hardware.cpu = &all[0].cpu;
    return &all[0];
}

static void check_host(void)
{
    errno = ENOTSUP;
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
        fail("let a process set its FS base");
    process_start();
    processes_end();
}

int main(int count, char **arguments)
{
    static struct free_memory free = {.count = 1};
    struct memory *memory = &free.ranges[0];

    check_host();
    if (count != 6)
        return count == 1 ? 0 : RUNNER_FAILED;
    uint64_t ram_bytes = strtoull(arguments[4], NULL, 10) << 20;
    spaces_init(ram_bytes);
    uint64_t image_pages = load_image(arguments[1], ram_bytes);
    gates_in_ram = physical_to_kernel(strtoull(arguments[2], NULL, 10));
    payload_in_ram = physical_to_kernel(strtoull(arguments[3], NULL, 10));
    if (((const struct payload *)payload_in_ram)->magic != PAYLOAD_MAGIC)
        panic("the image holds no components");

    machine.features =
        MACHINE_HAS_KEYS | MACHINE_HAS_AVX | MACHINE_HAS_FSGSBASE | MACHINE_USES_GATES;
    hardware_init();
    *memory = memory_range(image_pages * PAGE_BYTES, ram_bytes / PAGE_BYTES - image_pages);
    kernel_page_table = kernel_to_physical(memory_take_object(memory, 1));
    system_domain_init(memory, ((const struct payload *)payload_in_ram)->ids);
    components_init(memory);
    threads_init(memory);
    struct core *core = make_cores(strtoul(arguments[5], NULL, 10));
    entry_run(core, constructor_make(core, memory, &free));
}
