/*
 * Looking for a byte with SSE2; musl goes byte by byte until it is aligned. Each load is aligned,
 * so one that holds a byte of the string lies wholly in that byte's page.
 */
#include <stdint.h>
#include <string.h>

typedef char vector __attribute__((vector_size(16), may_alias));

/* A bit for each byte from `at` to the end of its aligned vector, set where it is the wanted one.
 */
static inline __attribute__((no_sanitize_address)) unsigned matches(const char *at, char wanted)
{
    unsigned skipped = (uintptr_t)at % sizeof(vector);

    return (unsigned)__builtin_ia32_pmovmskb128(
               (vector)(*(const vector *)(at - skipped) == wanted)) >>
           skipped;
}

static inline size_t to_next_vector(const char *at)
{
    return sizeof(vector) - (uintptr_t)at % sizeof(vector);
}

void *memchr(const void *start, int value, size_t length)
{
    const char *bytes = start;

    for (size_t at = 0; at < length; at += to_next_vector(bytes + at)) {
        unsigned found = matches(bytes + at, (char)value);

        if (found) {
            at += __builtin_ctz(found);
            return at < length ? (void *)(bytes + at) : NULL;
        }
    }
    return NULL;
}

size_t strlen(const char *text)
{
    for (const char *at = text;; at += to_next_vector(at)) {
        unsigned found = matches(at, 0);

        if (found)
            return at - text + __builtin_ctz(found);
    }
}
