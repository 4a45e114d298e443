#include "message.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "service.h"

enum {
    USER_INFORMATION = 1 * 8 + 6,
    DAEMON_NOTICE = 3 * 8 + 5,
    LAST_SEQUENCE_ID = 2147483647,
};

static const char byte_order_mark[] = {'\xef', '\xbb', '\xbf'};

static bool is_ascii(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] & 0x80)
            return false;
    }
    return true;
}

/* What is no character, or could command a terminal or end a line, becomes a question mark. */
static char *put_text(char *to, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        wchar_t character = 0;
        const size_t bytes = mbrtowc(&character, text, end - text, &(mbstate_t){0});
        const bool is_character = bytes >= 1 && bytes <= 4 && character <= 0x10ffff;

        if (is_character && (character == '\t' || !iswcntrl(character)))
            to = (char *)memcpy(to, text, bytes) + bytes;
        else
            *to++ = '?';
        text += is_character ? bytes : 1;
    }
    return to;
}

size_t message_write(char to[MESSAGE_BYTES], const struct message *message)
{
    const time_t seconds = message->date / SECOND;
    char date[32];

    (void)strftime(date, sizeof date, "%FT%T", gmtime(&seconds));
    char *end =
        to + snprintf(to, MESSAGE_BYTES, "<%d>1 %s.%06dZ %s %s - - [meta sequenceId=\"%d\"] ",
                      message->writer ? USER_INFORMATION : DAEMON_NOTICE, date,
                      (int)(message->date % SECOND / 1000), message->hostname,
                      message->writer ? message->writer : "janus",
                      (int)(message->number % LAST_SEQUENCE_ID + 1));

    if (!is_ascii(message->text, message->length))
        end = (char *)memcpy(end, byte_order_mark, sizeof byte_order_mark) + sizeof byte_order_mark;
    return put_text(end, message->text, message->length) - to;
}

size_t message_whole_characters(const char *text, size_t length)
{
    for (size_t tail = 1; tail <= 3 && tail <= length; tail++) {
        if (mbrtowc(NULL, text + length - tail, tail, &(mbstate_t){0}) == (size_t)-2)
            return length - tail;
    }
    return length;
}
