#include "reports.h"

#include <janus/self.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LINE_BYTES = 512,
    NAMED_NUMBERS = 512,
    /* Of higher ones, which no Linux has either. */
    MAX_STRANGE_NUMBERS = 16,
};

/* Not pointers, which each instance would have to relocate in a copy of its own. */
static const char names[NAMED_NUMBERS][32] = {
#include <bits/syscall_names.h>
};

static void say(const char *format, va_list arguments)
{
    char text[LINE_BYTES];

    (void)vsnprintf(text, sizeof text, format, arguments);
    dprintf(STDERR_FILENO, "linux: %s\n", text);
}

void report(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void report_fatal(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    janus_abort();
}

static bool is_new(uint64_t number)
{
    static uint64_t seen[NAMED_NUMBERS / 64];
    static uint64_t strange[MAX_STRANGE_NUMBERS];

    if (number < NAMED_NUMBERS) {
        uint64_t before = seen[number / 64];

        return (seen[number / 64] |= 1ULL << number % 64) != before;
    }
    for (int i = 0; i < MAX_STRANGE_NUMBERS && strange[i] != number; i++) {
        if (!strange[i]) {
            strange[i] = number;
            return true;
        }
    }
    return false;
}

void report_missing(long number)
{
    if (!is_new(number))
        return;
    if ((uint64_t)number < NAMED_NUMBERS && names[number][0])
        report("the program's call of %s is not supported yet, and gets ENOSYS", names[number]);
    else
        report("the program's system call %ld is unknown, and gets ENOSYS", number);
}
