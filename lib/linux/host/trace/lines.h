/* The lines of --strace. */
#pragma once

#include <stddef.h>

enum {
    TRACE_LINE_BYTES = 1024,
};

struct line {
    size_t length;
    char text[TRACE_LINE_BYTES];
};

/* What does not fit is left out. */
__attribute__((format(printf, 2, 3))) void line_add(struct line *line, const char *format, ...);

/* Before anything else is printed: ends the line of a call that has no result yet. */
void trace_break_line(void);
