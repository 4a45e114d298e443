/* The instance's lines on Janus's console. */
#pragma once

#include <stddef.h>

/* From the library OS's own memory. It keeps the lock. */
void console_print(const char *text, size_t bytes);
