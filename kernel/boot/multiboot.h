/* What a Multiboot loader, of either version, tells the kernel. */
#pragma once

#include <stdint.h>

/*
 * Fills in the machine's RAM, options and screen, and returns ACPI's root pointer or NULL. That
 * and all else of the loader's lies in free RAM, and lasts only until any is used.
 */
const void *multiboot_read(uint32_t magic, uint32_t information);
