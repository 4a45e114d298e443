/* How --strace shows a call's arguments. */
#pragma once

#include <stdint.h>

#include "lines.h"

/*
 * A letter for each argument:
 *
 *   d  an int            l  a long               x  hexadecimal          o  octal
 *   s  a string          v  a list of strings    t  a struct timespec    @  a folder's descriptor
 *   b  bytes, as many as the next argument says  n  a socket's address, likewise
 *   <  bytes that the call has stored, as many as its result says
 *   2  two descriptors that the call has stored  w  a status that it has stored
 *
 * A capital stands for a set of names, in names.c.
 */
const char *trace_signature(long call);

/* The letters that are shown only with the result. */
#define TRACE_LATE_LETTERS "<2w"

void trace_add_argument(struct line *line, char letter, uint64_t value, uint64_t next, long result);

/* Adds the names that `value` has in that set, and the rest of it as a number. */
void trace_add_names(struct line *line, char set, uint64_t value);
