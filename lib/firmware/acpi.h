/* The firmware's ACPI tables, for the kernel and the constructor. Each maps them its own way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ACPI_MAX_TABLE_BYTES = 16 << 20,
};

struct acpi_table {
    char signature[4];
    uint32_t bytes;
    uint8_t unused[28];
    uint8_t body[];
} __attribute__((packed));

enum {
    ACPI_SPACE_MEMORY,
    ACPI_SPACE_PORTS,
};

struct acpi_register {
    uint8_t space;
    uint8_t unused[3];
    uint64_t address;
} __attribute__((packed));

/* The FADT, whose signature is "FACP". Older ones end early. */
struct acpi_fadt {
    uint8_t header[sizeof(struct acpi_table) + 4];
    uint32_t dsdt;
    uint8_t unused[4];
    uint32_t command_port;
    uint8_t enable_command;
    uint8_t unused_2[3];
    uint32_t event_ports[2];
    uint32_t control_ports[2];
    uint8_t unused_3[4];
    uint32_t timer_port;
    uint32_t general_ports[2];
    uint8_t unused_4[4];
    uint8_t general_bytes[2];
    uint8_t unused_5[18];
    uint32_t flags;
    uint8_t unused_6[24];
    uint64_t wide_dsdt;
    struct acpi_register wide_events[2];
    struct acpi_register wide_controls[2];
    uint8_t unused_7[12];
    struct acpi_register wide_timer;
    struct acpi_register wide_generals[2];
    struct acpi_register sleep_control, sleep_status;
} __attribute__((packed));

_Static_assert(sizeof(struct acpi_fadt) == 268, "as in ACPI 5");

/* It has none of the fixed registers, and its fields for them mean nothing. */
enum {
    ACPI_HARDWARE_IS_REDUCED = 1 << 20,
};

/* Makes physical memory readable; NULL if it cannot. */
typedef const void *acpi_mapper(uint64_t physical, uint64_t bytes);

static inline bool acpi_has_signature(const void *start, const char *signature)
{
    for (const char *text = start; *signature; text++, signature++) {
        if (*text != *signature)
            return false;
    }
    return true;
}

/* NULL unless a table with that signature lies there. Real firmware ships wrong checksums. */
static inline const struct acpi_table *acpi_table_at(acpi_mapper *map, uint64_t address,
                                                     const char *signature)
{
    const struct acpi_table *table = address ? map(address, sizeof *table) : NULL;

    if (!table || !acpi_has_signature(table, signature) || table->bytes < sizeof *table ||
        table->bytes > ACPI_MAX_TABLE_BYTES)
        return NULL;
    return map(address, table->bytes);
}

/* The next table with that signature in an RSDT or XSDT, or NULL. `*place` starts at 0. */
static inline const struct acpi_table *acpi_next(acpi_mapper *map, const struct acpi_table *root,
                                                 const char *signature, uint64_t *place)
{
    uint64_t step = root && root->signature[0] == 'X' ? sizeof(uint64_t) : sizeof(uint32_t);
    const struct acpi_table *table = NULL;

    for (; !table && root && *place + step <= root->bytes - sizeof *root; *place += step) {
        uint64_t address = 0;

        __builtin_memcpy(&address, &root->body[*place], step);
        table = acpi_table_at(map, address, signature);
    }
    return table;
}

/* With zeros for what the table lacks, or for all if it is NULL. */
static inline struct acpi_fadt acpi_read_fadt(const struct acpi_table *table)
{
    struct acpi_fadt fadt = {0};

    if (table)
        __builtin_memcpy(&fadt, table, table->bytes < sizeof fadt ? table->bytes : sizeof fadt);
    return fadt;
}

/* A register's port, from its newer field or else its older one; 0 if it has none. */
static inline uint16_t acpi_port(struct acpi_register wide, uint32_t narrow)
{
    return wide.space == ACPI_SPACE_PORTS && wide.address ? wide.address : narrow;
}
