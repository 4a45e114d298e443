/* Makes system calls, and keeps a trace of all that two systems must agree on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* The system under test provides these. A call gives its result, or a negated errno value. */
long system_call(long number, const long arguments[6]);
long system_broken_pipes(void);
/* Before each seed's steps, and after them. */
void system_begin(void);
void system_end(void);
/* Then nothing is compared, so steps may do what has no certain result. */
extern const bool system_is_fuzzed;

struct argument {
    long value;
    enum {
        NUMBER,
        TEXT,
        POINTER
    } type;
};

enum {
    POINTER_CLASS = 5, /* of __builtin_classify_type */
};

#define ARGUMENT(x)                                                                                     \
    {                                                                                                   \
        (long)(x), _Generic((x),                                                                      \
         char *: TEXT,                                                                             \
         const char *: TEXT,                                                                       \
         default: __builtin_classify_type(x) == POINTER_CLASS ? POINTER : NUMBER) \
    }
#define ARGUMENTS(a, b, c, d, e, f, ...)                                                           \
    (const struct argument[6])                                                                     \
    {                                                                                              \
        ARGUMENT(a), ARGUMENT(b), ARGUMENT(c), ARGUMENT(d), ARGUMENT(e), ARGUMENT(f)               \
    }

/* CALL(read, descriptor, buffer, bytes) is traced with its result. */
#define CALL(name, ...) make_call(#name, SYS_##name, ARGUMENTS(__VA_ARGS__, 0, 0, 0, 0, 0, 0))
/* For a call whose result is free. The caller notes what is not. */
#define QUIETLY(name, ...) make_call(NULL, SYS_##name, ARGUMENTS(__VA_ARGS__, 0, 0, 0, 0, 0, 0))

long make_call(const char *name, long number, const struct argument arguments[6]);

long one_of_two_errors(long number, const long arguments[6], long result);

void note(const char *what, long value);
void note_bytes(const char *what, const void *bytes, long count);

/* The trace is printed, or else only summed up. */
void start_trace(bool is_printed);
void begin_line(long step);
uint64_t trace_digest(void);
