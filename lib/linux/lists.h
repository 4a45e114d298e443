/* Going through a list. */
#pragma once

#include <stdbool.h>

#include "lib/containers/list.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): names and types cannot have them. */
/* The body may take `each` off the list, and no other. */
#define FOR_EACH(type, each, list, field)                                                          \
    for (struct type * each, *next_ = MEMBER_AT(type, (list)->first, field);                       \
         (each = next_) && (next_ = MEMBER_AT(type, each->field.next, field), true);)
#define MEMBER_AT(type, node, field) ((node) ? CONTAINER_OF(node, struct type, field) : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */
