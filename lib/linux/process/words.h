/* The arguments or the environment of a new program, between its old space and its new one. */
#pragma once

#include <stddef.h>

/* All zeros is empty. Free `text` in the end. */
struct words {
    char *text; /* one after the other, each with its final zero */
    size_t bytes, room, count;
};

/*
 * Both take from `*allowed`, for each word and its pointer. They return 0, -E2BIG, -EFAULT or
 * -ENOMEM. A NULL list is an empty one.
 */
long words_load(struct words *words, char *const *callers, size_t *allowed);
long words_prepend(struct words *words, const char *word, size_t *allowed);

void words_drop_first(struct words *words, size_t *allowed);
