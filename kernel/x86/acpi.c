#include "kernel/x86/acpi.h"

#include "kernel/machine.h"
#include "kernel/x86/paging.h"
#include "lib/firmware/acpi.h"

enum {
    EXTENDED_BIOS_SEGMENT = 0x40e,
    BIOS_AREA = 0xe0000,
    BIOS_AREA_BYTES = 0x20000,
    FIRST_REVISION_BYTES = 20,
    ENTRY_XAPIC = 0,
    ENTRY_X2APIC = 9,
    CORE_IS_ENABLED = 1,
};

struct root_pointer {
    char signature[8];
    uint8_t unused[7];
    uint8_t revision;
    uint32_t root;
    uint32_t bytes; /* from here on, only after the first revision */
    uint64_t wide_root;
} __attribute__((packed));

struct xapic_entry {
    uint8_t type;
    uint8_t bytes;
    uint8_t firmware_id;
    uint8_t apic_id;
    uint32_t flags;
} __attribute__((packed));

struct x2apic_entry {
    uint8_t type_bytes_and_unused[4];
    uint32_t apic_id;
    uint32_t flags;
} __attribute__((packed));

struct hpet {
    uint32_t hardware_id;
    struct acpi_register registers;
} __attribute__((packed));

static const struct acpi_table *root;

static const void *map(uint64_t physical, uint64_t bytes)
{
    return paging_window(physical, bytes);
}

static bool is_root_pointer(const uint8_t *bytes)
{
    uint8_t sum = 0;

    for (int i = 0; i < FIRST_REVISION_BYTES; i++)
        sum += bytes[i];
    return sum == 0 && acpi_has_signature(bytes, "RSD PTR ");
}

static const struct root_pointer *search(uint64_t start, uint64_t bytes)
{
    for (uint64_t address = start; start && address < start + bytes; address += 16) {
        if (is_root_pointer(physical_to_kernel(address)))
            return physical_to_kernel(address);
    }
    return NULL;
}

static bool adopt_root(uint64_t address, const char *signature)
{
    root = acpi_table_at(map, address, signature);
    machine.found.acpi_root = root ? address : 0;
    return root;
}

void acpi_init(const void *root_pointer)
{
    const uint16_t *segment = physical_to_kernel(EXTENDED_BIOS_SEGMENT);
    const struct root_pointer *pointer = root_pointer;

    if (!pointer && !(pointer = search((uint64_t)*segment << 4, 1024)))
        pointer = search(BIOS_AREA, BIOS_AREA_BYTES);
    root = NULL;
    if (pointer && !(pointer->revision && adopt_root(pointer->wide_root, "XSDT")))
        adopt_root(pointer->root, "RSDT");
}

static const struct acpi_table *find_table(const char *signature)
{
    return acpi_next(map, root, signature, &(uint64_t){0});
}

static void add_core(uint32_t apic_id)
{
    for (uint32_t i = 0; i < machine.core_count; i++) {
        if (machine.apic_ids[i] == apic_id)
            return;
    }
    if (machine.core_count < MAX_CORES && apic_id <= MAX_APIC_ID)
        machine.apic_ids[machine.core_count++] = apic_id;
    else
        machine.found.cores_past_limits++;
}

void acpi_find_cores(uint32_t own_apic_id)
{
    const struct acpi_table *table = find_table("APIC");

    machine.apic_ids[machine.core_count++] = own_apic_id;
    /* The entries follow the controller's address and a word of flags. */
    for (uint64_t at = 8;
         table && at + sizeof(struct xapic_entry) <= table->bytes - sizeof *table;) {
        const struct xapic_entry *entry = (const struct xapic_entry *)&table->body[at];
        const struct x2apic_entry *wide = (const struct x2apic_entry *)entry;

        at += entry->bytes;
        if (!entry->bytes || at > table->bytes - sizeof *table)
            return;
        if (entry->type == ENTRY_XAPIC && entry->bytes >= sizeof *entry &&
            entry->flags & CORE_IS_ENABLED)
            add_core(entry->apic_id);
        if (entry->type == ENTRY_X2APIC && entry->bytes >= sizeof *wide &&
            wide->flags & CORE_IS_ENABLED)
            add_core(wide->apic_id);
    }
}

uint64_t acpi_hpet_address(void)
{
    const struct acpi_table *table = find_table("HPET");

    if (!table || table->bytes < sizeof *table + sizeof(struct hpet))
        return 0;
    const struct hpet *hpet = (const struct hpet *)table->body;
    return hpet->registers.space == ACPI_SPACE_MEMORY ? hpet->registers.address : 0;
}

uint16_t acpi_timer_port(void)
{
    struct acpi_fadt fadt = acpi_read_fadt(find_table("FACP"));

    return fadt.flags & ACPI_HARDWARE_IS_REDUCED ? 0 : acpi_port(fadt.wide_timer, fadt.timer_port);
}
