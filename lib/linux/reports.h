/* What the library OS says on the console. The program cannot close or redirect it. */
#pragma once

void report(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the instance with a fault, so that `on_fault` applies. */
_Noreturn void report_fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Names a system call that has given ENOSYS, unless it has been named before. */
void report_missing(long number);
