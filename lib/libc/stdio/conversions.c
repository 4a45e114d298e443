/*
 * musl converts between text and every floating type in `long double`. But calls that guard the x87
 * unit are slow, and nearly every program links these conversions. So the composer does not count
 * them, and each borrows the unit when it needs it. To print a double needs none: a second, narrow
 * build of printf, whose `long double` is `double`, gives the same decimal digits.
 */
#include <janus/self.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int formatter(FILE *restrict file, const char *restrict format, va_list arguments);

hidden formatter __narrow_vfprintf, __wide_vfprintf, __wide_vfscanf;
hidden double __wide_strtod(const char *restrict text, char **restrict end);
hidden float __wide_strtof(const char *restrict text, char **restrict end);

/* Flags, positions, widths, precisions, a double's size, and scanf's request for memory. */
static bool is_modifier(char character)
{
    return (character >= ' ' && character <= '9' && character != '%') || character == 'l' ||
           character == 'm';
}

/* Whether one of `letters` follows a % and its modifiers. */
static bool has_conversion(const char *format, const char *letters)
{
    while ((format = strchr(format, '%'))) {
        do
            format++;
        while (is_modifier(*format));
        if (*format && strchr(letters, *format))
            return true;
        format += *format == '%';
    }
    return false;
}

/* A stream may call other components, while the unit holds a part of the number. */
static int with_x87(formatter *wide, FILE *file, const char *format, va_list arguments)
{
    janus_guard_x87_in_calls();
    janus_borrow_x87();
    int result = wide(file, format, arguments);
    janus_give_back_x87();
    return result;
}

int vfprintf(FILE *restrict file, const char *restrict format, va_list arguments)
{
    if (janus_self.features & USES_LEGACY_STATE)
        return __wide_vfprintf(file, format, arguments);
    /* The narrow build does not round "%.12a". */
    if (has_conversion(format, "LaA"))
        return with_x87(__wide_vfprintf, file, format, arguments);
    return __narrow_vfprintf(file, format, arguments);
}

int vfscanf(FILE *restrict file, const char *restrict format, va_list arguments)
{
    if (has_conversion(format, "LaefgAEFG"))
        return with_x87(__wide_vfscanf, file, format, arguments);
    return __wide_vfscanf(file, format, arguments);
}

weak_alias(vfscanf, __isoc99_vfscanf);

double strtod(const char *restrict text, char **restrict end)
{
    janus_borrow_x87();
    double value = __wide_strtod(text, end);
    janus_give_back_x87();
    return value;
}

float strtof(const char *restrict text, char **restrict end)
{
    janus_borrow_x87();
    float value = __wide_strtof(text, end);
    janus_give_back_x87();
    return value;
}
