#include "constructor/platform/iommu/dmar.h"

#include "constructor/platform/pci.h"

enum {
    FIRST_ENTRY = 12, /* in the table's body */
    ENTRY_UNIT = 0,
    ENTRY_RESERVED_MEMORY = 1,
    UNIT_HEADER_BYTES = 16,
    RESERVED_MEMORY_HEADER_BYTES = 24,
    UNIT_HAS_ALL_OTHERS = 1,
    SCOPE_ENDPOINT = 1,
    SCOPE_BRIDGE = 2,
};

/* How both kinds start. Scopes follow their headers. */
struct entry {
    uint16_t type;
    uint16_t bytes;
    uint8_t flags;
    uint8_t unused;
    uint16_t segment;
    uint64_t address;
} __attribute__((packed));

struct scope {
    uint8_t type;
    uint8_t bytes;
    uint8_t unused[3];
    uint8_t first_bus;
    uint8_t path[][2]; /* device and function, through one bridge after another */
} __attribute__((packed));

/* The next whole entry of that type and segment, or NULL. `*place` starts at FIRST_ENTRY. */
static const struct entry *next_entry(const struct acpi_table *dmar, uint16_t type,
                                      uint32_t segment, uint64_t *place)
{
    const uint64_t end = dmar->bytes - sizeof *dmar;

    while (*place + sizeof(struct entry) <= end) {
        const struct entry *entry = (const struct entry *)&dmar->body[*place];

        if (entry->bytes == 0 || *place + entry->bytes > end)
            break;
        *place += entry->bytes;
        if (entry->type == type && entry->bytes >= sizeof *entry && entry->segment == segment)
            return entry;
    }
    return NULL;
}

/* The same for an entry's scopes of PCI functions. */
static const struct scope *next_scope(const struct entry *entry, uint64_t *place)
{
    while (*place + sizeof(struct scope) <= entry->bytes) {
        const struct scope *scope = (const struct scope *)((const char *)entry + *place);

        if (scope->bytes < sizeof *scope + sizeof *scope->path ||
            *place + scope->bytes > entry->bytes)
            break;
        *place += scope->bytes;
        if (scope->type == SCOPE_ENDPOINT || scope->type == SCOPE_BRIDGE)
            return scope;
    }
    return NULL;
}

static uint32_t function_of(const struct entry *entry, const struct scope *scope)
{
    uint32_t function = 0;

    for (uint64_t i = 0; i < (scope->bytes - sizeof *scope) / sizeof *scope->path; i++) {
        uint32_t bus =
            i ? pci_bus_behind(function) : (uint32_t)entry->segment << 8 | scope->first_bus;

        function = bus << 8 | (scope->path[i][0] & 0x1f) << 3 | (scope->path[i][1] & 7);
    }
    return function;
}

static bool names(const struct entry *unit, uint32_t function)
{
    const struct scope *scope;

    for (uint64_t place = UNIT_HEADER_BYTES; (scope = next_scope(unit, &place));) {
        uint32_t named = function_of(unit, scope);

        if (named == function || pci_leads_to(named, function))
            return true;
    }
    return false;
}

uint64_t dmar_find_unit(const struct acpi_table *dmar, uint32_t function)
{
    const struct entry *unit;
    uint64_t for_all_others = 0;

    for (uint64_t place = FIRST_ENTRY;
         (unit = next_entry(dmar, ENTRY_UNIT, pci_segment(function), &place));) {
        if (unit->flags & UNIT_HAS_ALL_OTHERS)
            for_all_others = unit->address;
        else if (names(unit, function))
            return unit->address;
    }
    return for_all_others;
}

void dmar_visit_reserved(const struct acpi_table *dmar, uint32_t segment,
                         void (*visit)(uint32_t function))
{
    const struct entry *entry;
    const struct scope *scope;

    for (uint64_t place = FIRST_ENTRY;
         (entry = next_entry(dmar, ENTRY_RESERVED_MEMORY, segment, &place));) {
        for (uint64_t at = RESERVED_MEMORY_HEADER_BYTES; (scope = next_scope(entry, &at));)
            visit(function_of(entry, scope));
    }
}
