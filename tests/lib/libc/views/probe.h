#pragma once

#include <stddef.h>

#define PAGE ((size_t)4096)

void catch_faults(void);

/* The byte that is there, or the negated signal. */
int peek(const char *address);

/* 0, or the negated signal. */
int poke(char *address, char value);

void random_calls(const char *shipped);
