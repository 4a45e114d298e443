/* The constructor has no printf. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

/* Adds to a text of that length, as far as there is room, and returns the new length. The format
 * knows %s, %u, %x, %lu and %lx. */
uint32_t text_add(char *text, uint32_t length, uint32_t room, const char *format,
                  va_list arguments);

/* Into zeroed room, of which the last byte stays so. */
void text_copy(char *to, const char *text, uint32_t room);
