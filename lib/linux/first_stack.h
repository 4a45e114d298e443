/* The stack that a program starts on: arguments, environment and auxiliary vector. */
#pragma once

#include "executable.h"

/* Both lists end with NULL. Returns the stack pointer, or 0 if there is no memory. */
uint64_t first_stack_make(const struct executable *executable, const char *path,
                          char *const *arguments, char *const *environment);
