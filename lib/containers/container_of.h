#pragma once

#include <stddef.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot have them. */
#define CONTAINER_OF(pointer, type, field) ((type *)((char *)(pointer)-offsetof(type, field)))
