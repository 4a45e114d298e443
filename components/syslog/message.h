/* A console line as a message of RFC 5424. The locale must be one of UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* So that a message fits one packet. A longer line takes several. */
    MESSAGE_TEXT_BYTES = 1024,
    LONGEST_HOSTNAME = 255,
    MESSAGE_BYTES = MESSAGE_TEXT_BYTES + LONGEST_HOSTNAME + 160,
};

struct message {
    int64_t date; /* in nanoseconds since 1970 */
    uint64_t number;
    const char *hostname;
    const char *writer; /* NULL for Janus itself */
    const char *text;
    size_t length;
};

/* Returns its length. */
size_t message_write(char to[MESSAGE_BYTES], const struct message *message);

/* How much of a text that goes on is left if no character is to be cut in two. */
size_t message_whole_characters(const char *text, size_t length);
