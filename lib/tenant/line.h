/* A line of waiters, as a ring through its head. */
#pragma once

#include <stdbool.h>

struct place {
    struct place *next, *previous;
};

#define EMPTY_LINE(head)                                                                           \
    {                                                                                              \
        &(head), &(head)                                                                           \
    }

static inline bool line_is_empty(const struct place *head)
{
    return head->next == head;
}

static inline void line_join(struct place *head, struct place *place)
{
    *place = (struct place){head, head->previous};
    head->previous->next = place;
    head->previous = place;
}

static inline void line_leave(const struct place *place)
{
    place->previous->next = place->next;
    place->next->previous = place->previous;
}
