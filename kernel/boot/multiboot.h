/* What a Multiboot loader tells the kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Both must run before any memory is retyped: the loader's tables lie in free RAM. */
bool multiboot_has_option(uint32_t information, const char *option);
void multiboot_read_ram(uint32_t information);
