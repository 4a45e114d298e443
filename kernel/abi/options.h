/* Boot options: words of the form key=value. docs/reference/machines.md lists them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The words are C strings, one after the other, up to an empty one. */
enum {
    MAX_OPTIONS_BYTES = 1024,
};

static inline const char *option_next(const char *word)
{
    while (*word)
        word++;
    return word + 1;
}

/* What follows "key=" in that word; NULL if it starts otherwise. */
static inline const char *option_match(const char *word, const char *key)
{
    for (; *key; word++, key++) {
        if (*word != *key)
            return NULL;
    }
    return *word == '=' ? word + 1 : NULL;
}

/* The last value that the key was given, or NULL. */
static inline const char *option_value(const char *words, const char *key)
{
    const char *value = NULL;

    for (; *words; words = option_next(words)) {
        if (option_match(words, key))
            value = option_match(words, key);
    }
    return value;
}

static inline bool option_equals(const char *value, const char *text)
{
    while (*value && *value == *text)
        value++, text++;
    return *value == *text;
}

static inline bool option_is(const char *words, const char *key, const char *text)
{
    const char *value = option_value(words, key);

    return value && option_equals(value, text);
}
