#include <string.h>

#include "kernel/machine.h"
#include "kernel/x86/acpi.h"
#include "lib/firmware/acpi.h"
#include "tests/kernel/dice.h"
#include "tests/lib/libc/check.h"

/* Tables need no alignment. Core 1 is in MADT, under the RSDT; core 2 in WIDE_MADT. */
enum {
    POINTER = 0xffff0 - 32,
    RSDT = 0x200001,
    XSDT = 0x201004,
    OTHER = 0x202000
};
enum {
    MADT = 0x203002,
    WIDE_MADT = 0x17ffe0000,
    EXTENDED_BIOS = 0x9fc00
};
enum {
    DISABLED,
    ENABLED,
    ONLINE_CAPABLE
};

#define APPEND(table, type, ...) append(table, (type[]){__VA_ARGS__}, sizeof(type[]){__VA_ARGS__})
#define CORE(table, apic_id, flags) APPEND(table, uint8_t, 0, 8, 99, apic_id, flags, 0, 0, 0)
#define WIDE_CORE(table, apic_id, flags) APPEND(table, uint32_t, 16 << 8 | 9, apic_id, flags, 99)
#define FINDS(...)                                                                                 \
    CHECK(find() == COUNT(((uint32_t[]){__VA_ARGS__})) &&                                          \
          !memcmp(machine.apic_ids, (uint32_t[]){__VA_ARGS__}, sizeof(uint32_t[]){__VA_ARGS__}))
#define TEST(test) (furnish(), RUN(test))

static const void *given_pointer;

static uint32_t find(void)
{
    machine = (struct machine){0};
    acpi_init(given_pointer);
    acpi_find_cores(BOOT_APIC_ID);
    return machine.core_count;
}

static void put_madt(uint64_t table, uint8_t apic_id)
{
    put_table(table, "APIC");
    APPEND(table, uint32_t, 0xfee00000, 1);
    CORE(table, apic_id, ENABLED);
}

static void furnish(void)
{
    firmware_reset();
    given_pointer = NULL;
    put_pointer(POINTER, 0, RSDT, XSDT);
    put_table(OTHER, "FACP");
    put_table(RSDT, "RSDT");
    APPEND(RSDT, uint32_t, OTHER, MADT);
    put_table(XSDT, "XSDT");
    /* Cut in halves, the second address would lead to MADT. */
    APPEND(XSDT, uint64_t, OTHER, (uint64_t)MADT << 32 | MADT, UINT64_MAX, WIDE_MADT);
    put_madt(MADT, 1);
    put_madt(WIDE_MADT, 2);
}

static void the_xsdt_counts_from_revision_2_and_the_rsdt_stands_in(void)
{
    FINDS(BOOT_APIC_ID, 1);
    put_pointer(POINTER, 2, RSDT, XSDT);
    FINDS(BOOT_APIC_ID, 2);
    CHECK(machine.found.acpi_root == XSDT);
    low_memory[XSDT]++;
    FINDS(BOOT_APIC_ID, 1);
    CHECK(machine.found.acpi_root == RSDT);
    put_pointer(POINTER, 2, RSDT, MAPPED_BYTES + XSDT);
    FINDS(BOOT_APIC_ID, 1);
    low_memory[RSDT]++;
    FINDS(BOOT_APIC_ID);
    CHECK(!machine.found.acpi_root);
}

static void the_extended_bios_area_is_searched_first(void)
{
    put_pointer(16, 2, RSDT, XSDT);
    put_pointer(EXTENDED_BIOS + 1024, 2, RSDT, XSDT);
    FINDS(BOOT_APIC_ID, 1);
    memcpy(low_memory + 0x40e, &(uint16_t){EXTENDED_BIOS >> 4}, 2);
    FINDS(BOOT_APIC_ID, 1);
    put_pointer(EXTENDED_BIOS + 1008, 2, RSDT, XSDT);
    FINDS(BOOT_APIC_ID, 2);
}

static void each_enabled_core_counts_once_after_the_running_one(void)
{
    CORE(MADT, 3, DISABLED);
    CORE(MADT, 254, ENABLED);
    APPEND(MADT, uint8_t, 1, 12, 0, 7, ENABLED, 0, 0, 0, 0, 0, 0, 0); /* an I/O APIC */
    CORE(MADT, BOOT_APIC_ID, ENABLED);
    CORE(MADT, 4, ONLINE_CAPABLE);
    APPEND(MADT, uint8_t, 4, 6, 0, 8, ENABLED, 0); /* an NMI */
    CORE(MADT, 255, ENABLED);
    CORE(MADT, 1, ENABLED);
    CORE(MADT, 0, ENABLED);
    FINDS(BOOT_APIC_ID, 1, 254, 0);
}

static void x2apic_entries_count_as_far_as_a_device_can_reach(void)
{
    WIDE_CORE(MADT, 256 + 3, ENABLED);
    WIDE_CORE(MADT, 4, DISABLED);
    WIDE_CORE(MADT, 1, ENABLED);
    APPEND(MADT, uint32_t, 16 << 8 | 10, 5, ENABLED, 0); /* an NMI */
    APPEND(MADT, uint32_t, 8 << 8 | 9, 7);               /* too short */
    APPEND(MADT, uint8_t, ENABLED, 2);
    WIDE_CORE(MADT, 254, ENABLED);
    APPEND(MADT, uint32_t, 16 << 8 | 9, 8, ENABLED); /* cut off */
    FINDS(BOOT_APIC_ID, 1, 254);
    CHECK(machine.found.cores_past_limits == 1);
}

static void the_loaders_root_pointer_comes_before_any_search(void)
{
    put_pointer(0x5008, 2, RSDT, XSDT);
    given_pointer = low_memory + 0x5008;
    FINDS(BOOT_APIC_ID, 2);
}

static void an_hpet_needs_a_whole_table_that_names_memory(void)
{
    CHECK(find() && !acpi_hpet_address());
    put_table(OTHER, "HPET");
    APPEND(OTHER, uint32_t, 0x8086a201, ACPI_SPACE_MEMORY, 0xfed00000, 1);
    CHECK(acpi_hpet_address() == 0x1fed00000);
    set_length(OTHER, HEADER_BYTES + 15);
    CHECK(!acpi_hpet_address());
    put_table(OTHER, "HPET");
    APPEND(OTHER, uint32_t, 0x8086a201, ACPI_SPACE_PORTS, 0xfed00000, 0);
    CHECK(!acpi_hpet_address());
}

/* At the offsets that the specification gives. */
static void the_timers_newer_field_comes_first(void)
{
    memcpy(low_memory + OTHER + 76, &(uint32_t){0x608}, 4);
    memcpy(low_memory + OTHER + 208, (uint32_t[]){ACPI_SPACE_PORTS, 0x1808, 0}, 12);
    CHECK(find() && !acpi_timer_port());
    set_length(OTHER, 116);
    CHECK(acpi_timer_port() == 0x608);
    set_length(OTHER, 276);
    CHECK(acpi_timer_port() == 0x1808);
    low_memory[OTHER + 208] = ACPI_SPACE_MEMORY;
    set_length(OTHER, 276);
    CHECK(acpi_timer_port() == 0x608);
    memcpy(low_memory + OTHER + 112, &(uint32_t){1 << 20}, 4);
    set_length(OTHER, 276);
    CHECK(!acpi_timer_port());
}

static void cores_past_the_limit_are_left_out(void)
{
    for (uint8_t id = 100; id < 200; id++)
        CORE(MADT, id, ENABLED);
    CHECK(find() == MAX_CORES && machine.apic_ids[MAX_CORES - 1] == 100 + MAX_CORES - 3);
    CHECK(machine.found.cores_past_limits == 102 - MAX_CORES);
}

static void signatures_count_but_only_the_pointers_checksum(void)
{
    const uint64_t parts[][2] = {{POINTER, 20}, {RSDT, LENGTH_AT}, {MADT, LENGTH_AT}};

    for (size_t i = 0; i < COUNT(parts); i++) {
        for (uint64_t at = parts[i][0]; at < parts[i][0] + parts[i][1]; at++) {
            low_memory[at] ^= 1;
            FINDS(BOOT_APIC_ID);
            low_memory[at] ^= 1;
        }
    }
    low_memory[RSDT + CHECKSUM_AT]++;
    low_memory[MADT + CHECKSUM_AT]++;
    FINDS(BOOT_APIC_ID, 1);
}

static void nothing_past_a_tables_length_counts(void)
{
    for (uint32_t bytes = 0; bytes < HEADER_BYTES + 16; bytes++) {
        set_length(MADT, bytes);
        FINDS(BOOT_APIC_ID);
    }
    for (uint32_t bytes = 0; bytes < HEADER_BYTES + 8; bytes++) {
        furnish();
        set_length(RSDT, bytes);
        FINDS(BOOT_APIC_ID);
    }
}

static void nothing_past_the_last_address_is_read(void)
{
    const uint64_t last = MAPPED_BYTES - HEADER_BYTES - 16;

    put_madt(last, 9);
    put_pointer(POINTER, 2, RSDT, XSDT);
    put_table(XSDT, "XSDT");
    APPEND(XSDT, uint64_t, MAPPED_BYTES - 1, last);
    FINDS(BOOT_APIC_ID, 9);
    low_memory[last + LENGTH_AT]++;
    FINDS(BOOT_APIC_ID);
}

static void an_entry_that_is_too_short_is_no_core(void)
{
    APPEND(MADT, uint8_t, 0, 4, 0, 3);
    APPEND(MADT, uint8_t, 1, 2);
    CORE(MADT, 4, ENABLED);
    APPEND(MADT, uint8_t, 0, 0, 0, 5, ENABLED, 0, 0, 0);
    CORE(MADT, 7, ENABLED);
    FINDS(BOOT_APIC_ID, 1, 4);
}

int main(void)
{
    TEST(the_xsdt_counts_from_revision_2_and_the_rsdt_stands_in);
    TEST(the_extended_bios_area_is_searched_first);
    TEST(each_enabled_core_counts_once_after_the_running_one);
    TEST(x2apic_entries_count_as_far_as_a_device_can_reach);
    TEST(the_loaders_root_pointer_comes_before_any_search);
    TEST(an_hpet_needs_a_whole_table_that_names_memory);
    TEST(the_timers_newer_field_comes_first);
    TEST(cores_past_the_limit_are_left_out);
    TEST(signatures_count_but_only_the_pointers_checksum);
    TEST(nothing_past_a_tables_length_counts);
    TEST(nothing_past_the_last_address_is_read);
    TEST(an_entry_that_is_too_short_is_no_core);
    return 0;
}
