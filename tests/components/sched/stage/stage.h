/*
 * A scene gives jobs to lent threads, and checks the order of the marks that they leave. Parts are
 * letters: H has a high priority, A, B and C share a middle one, and L has the lowest. The scene
 * itself outranks them all. Times are nanoseconds, and so instructions.
 */
#pragma once

#include <interfaces/sched.h>
#include <stdbool.h>

#include "tests/lib/libc/check.h"

enum {
    QUANTUM = 200000, /* as in the spec */
    SLACK = 20000,    /* ample for an interrupt and a few switches */
};

uint32_t thread_of(char part);

/* Makes the parts ready in this order. They run once the scene waits. */
void cast(const char *parts, void (*job)(char part));

void mark(char letter);

/* Waits for all jobs to end. Whether they left exactly these marks. */
bool played(const char *marks);

void sleep_until(uint64_t deadline);

void test_order(void);
void test_waits(void);
