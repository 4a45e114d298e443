#include "constructor/programs/refusal.h"

#include <stdarg.h>

struct text {
    char *next;
    const char *last;
};

static void put(struct text *text, char character)
{
    if (text->next < text->last)
        *text->next++ = character;
}

static void put_number(struct text *text, uint32_t number, uint32_t base)
{
    uint32_t place = 1;

    while (number / place >= base)
        place *= base;
    for (; place; place /= base)
        put(text, "0123456789abcdef"[number / place % base]);
}

long refuse(struct refusal *refusal, long status, const char *format, ...)
{
    struct text text = {refusal->text, &refusal->text[REFUSAL_BYTES - 1]};
    va_list arguments;

    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%') {
            put(&text, *format);
        } else if (*++format == 's') {
            for (const char *each = va_arg(arguments, const char *); *each; each++)
                put(&text, *each);
        } else {
            put_number(&text, va_arg(arguments, uint32_t), *format == 'x' ? 16 : 10);
        }
    }
    va_end(arguments);
    *text.next = 0;
    return status;
}
