/*
 * Reads DMAR tables' bodies, one a line in hex. For each it prints the IOMMU of each function in
 * the arguments, and then the functions that firmware keeps. Bus N + 1 hangs from device 1 of bus
 * N.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "constructor/platform/iommu/dmar.h"
#include "constructor/platform/pci.h"

uint32_t pci_bus_behind(uint32_t bridge)
{
    return pci_segment(bridge) << 8 | (((bridge >> 8) + 1) & 0xff);
}

bool pci_leads_to(uint32_t bridge, uint32_t function)
{
    return (bridge & 0xff) == 1 << 3 && function >> 8 > bridge >> 8;
}

static void print_function(uint32_t function)
{
    printf(" %x", function);
}

int main(int argc, char **argv)
{
    static char line[4096];

    while (fgets(line, sizeof line, stdin)) {
        size_t bytes = strlen(line) / 2;
        struct acpi_table *table = malloc(sizeof *table + bytes);

        table->bytes = sizeof *table + bytes;
        for (size_t i = 0; i < bytes; i++)
            table->body[i] = strtoul((char[]){line[2 * i], line[2 * i + 1], 0}, NULL, 16);
        for (int i = 1; i < argc; i++)
            printf("%lx ", dmar_find_unit(table, strtoul(argv[i], NULL, 16)));
        printf("kept:");
        for (uint32_t segment = 0; segment < 2; segment++)
            dmar_visit_reserved(table, segment, print_function);
        putchar('\n');
        free(table);
    }
    return 0;
}
