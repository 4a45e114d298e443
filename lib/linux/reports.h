/* What the library OS has to say in its own name. */
#pragma once

#include <stdbool.h>

/* One line, on the console. It keeps the lock. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);

/* The same, and then the instance stops with a fault. */
__attribute__((format(printf, 1, 2))) _Noreturn void report_fatal(const char *format, ...);

/* For a call that has given ENOSYS. Each is named once. */
void report_missing(long number);
