#include "words.h"

#include <errno.h>
#include <string.h>

#include "lib/posix/core/platform.h"

enum {
    FIRST_ROOM = 1 << 10,
    MAX_WORD_BYTES = 128 << 10,
};

static long grow(struct words *words)
{
    const size_t room = words->room ? 2 * words->room : FIRST_ROOM;
    char *text = posix_allocate(room);

    if (!text)
        return -ENOMEM;
    if (words->text)
        memcpy(text, words->text, words->bytes);
    posix_free(words->text);
    words->text = text;
    words->room = room;
    return 0;
}

static long count_word(struct words *words, size_t bytes, size_t *allowed)
{
    if (bytes > MAX_WORD_BYTES || bytes + sizeof(char *) > *allowed)
        return -E2BIG;
    *allowed -= bytes + sizeof(char *);
    words->bytes += bytes;
    words->count++;
    return 0;
}

static long append(struct words *words, const char *callers, size_t *allowed)
{
    for (;;) {
        const size_t left = words->room - words->bytes;
        const long length =
            left ? posix_copy_string_in(words->text + words->bytes, callers, left) : -ENAMETOOLONG;

        if (length != -ENAMETOOLONG)
            return length < 0 ? length : count_word(words, length + 1, allowed);
        if (left >= MAX_WORD_BYTES || left >= *allowed)
            return -E2BIG;
        if (grow(words) < 0)
            return -ENOMEM;
    }
}

long words_load(struct words *words, char *const *callers, size_t *allowed)
{
    for (; callers; callers++) {
        const char *word = NULL;
        long status = posix_copy_in(&word, callers, sizeof word);

        if (status < 0 || !word || (status = append(words, word, allowed)) < 0)
            return status;
    }
    return 0;
}

long words_prepend(struct words *words, const char *word, size_t *allowed)
{
    const size_t bytes = strlen(word) + 1, before = words->bytes;

    while (words->room - before < bytes)
        if (grow(words) < 0)
            return -ENOMEM;
    if (count_word(words, bytes, allowed) < 0)
        return -E2BIG;
    memmove(words->text + bytes, words->text, before);
    memcpy(words->text, word, bytes);
    return 0;
}

void words_drop_first(struct words *words, size_t *allowed)
{
    const size_t bytes = strlen(words->text) + 1;

    words->bytes -= bytes;
    words->count--;
    *allowed += bytes + sizeof(char *);
    memmove(words->text, words->text + bytes, words->bytes);
}
