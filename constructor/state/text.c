#include "constructor/state/text.h"

#include <stdbool.h>

struct text {
    char *next;
    const char *end;
};

static void put(struct text *text, char character)
{
    if (text->next < text->end)
        *text->next++ = character;
}

static void put_number(struct text *text, uint64_t number, unsigned base)
{
    uint64_t unit = 1;

    while (number / unit >= base)
        unit *= base;
    for (; unit; unit /= base)
        put(text, "0123456789abcdef"[number / unit % base]);
}

uint32_t text_add(char *text, uint32_t length, uint32_t room, const char *format, va_list arguments)
{
    struct text rest = {text + length, text + room};

    for (; *format; format++) {
        if (*format != '%') {
            put(&rest, *format);
        } else if (*++format == 's') {
            for (const char *each = va_arg(arguments, const char *); *each; each++)
                put(&rest, *each);
        } else {
            const bool is_long = *format == 'l';
            const uint64_t number =
                is_long ? va_arg(arguments, unsigned long) : va_arg(arguments, unsigned);

            format += is_long;
            put_number(&rest, number, *format == 'x' ? 16 : 10);
        }
    }
    return rest.next - text;
}

void text_copy(char *to, const char *text, uint32_t room)
{
    for (uint32_t i = 0; i + 1 < room && text[i]; i++)
        to[i] = text[i];
}
