/* memcached's text and meta protocols. */
#include <string.h>

#include "../connections/gets.h"
#include "protocol.h"

enum {
    SHORT_LINE_BYTES = 512,
    WORDS_AT_ONCE = 32, /* more than memcached's MAX_TOKENS */
};

/* memchr stops at the first match, so its bound may lie past a short string. */
#pragma GCC diagnostic ignored                                                                     \
    "-Wstringop-overread" // NOLINT(clang-diagnostic-unknown-warning-option)

/*
 * memcached splits a line a few words at a time, and measures all the rest of it each time. That
 * makes a long get quadratic, so this stops after more words than memcached will take.
 */
static inline size_t length_of_first_words(const char *text)
{
    const char *end = memchr(text, '\0', SHORT_LINE_BYTES);

    if (end)
        return (size_t)(end - text);
    end = text;
    for (int words = 0; *end && words < WORDS_AT_ONCE; end++)
        words += end[0] != ' ' && end[1] == ' ';
    return (size_t)(end - text);
}

#define strlen length_of_first_words

#if MEMCACHED_PATCH > 18
/* A get's replies leave before the next command runs, as in 1.6.18. The budget counts on that. */
#define conn_set_state(upstream, state)                                                            \
    conn_set_state(upstream, __builtin_strcmp(__func__, "process_get_command") == 0 &&             \
                                     (state) == conn_new_cmd                                       \
                                 ? conn_mwrite                                                     \
                                 : (state))
#endif

#include <proto_text.c> // NOLINT(bugprone-suspicious-include)

_Static_assert(WORDS_AT_ONCE > MAX_TOKENS, "no word is cut short");
_Static_assert(GET_SLICE_KEYS + 3 < MAX_TOKENS, "a slice is split at once");

void text_get(conn *upstream, char *keys, const struct long_get *get)
{
    char expiry[sizeof "-2147483648"];
    token_t tokens[MAX_TOKENS] = {[KEY_TOKEN].value = expiry};
    size_t first = KEY_TOKEN + get->touches;
    size_t count = first + tokenize_command(keys, tokens + first, MAX_TOKENS - first);

    itoa_32(get->expiry, expiry);
    process_get_command(upstream, tokens, count, get->shows_cas, get->touches);
}
