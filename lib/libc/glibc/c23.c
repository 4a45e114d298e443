/*
 * What the headers of glibc 2.38 and later turn calls into. C23 differs in one thing: a number may
 * be binary, as in 0b101. All is weak, so that a program can have some of its own.
 */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* What follows the prefix 0b, or NULL if the text has none or the base allows none. */
static const char *binary_digits(const char *text, int base, bool *is_negative)
{
    while (isspace((unsigned char)*text))
        text++;
    *is_negative = *text == '-';
    text += *text == '-' || *text == '+';
    bool has_prefix = text[0] == '0' && (text[1] | ' ') == 'b' && (text[2] | 1) == '1';

    return has_prefix && (base == 0 || base == 2) ? text + 2 : NULL;
}

weak unsigned long __isoc23_strtoul(const char *text, char **end, int base)
{
    bool is_negative;
    const char *digits = binary_digits(text, base, &is_negative);

    if (!digits)
        return strtoul(text, end, base);
    int earlier = errno;
    errno = 0;
    unsigned long size = strtoul(digits, end, 2);
    if (errno)
        return size;
    errno = earlier;
    return is_negative ? -size : size;
}

weak long __isoc23_strtol(const char *text, char **end, int base)
{
    bool is_negative;
    const char *digits = binary_digits(text, base, &is_negative);

    if (!digits)
        return strtol(text, end, base);
    unsigned long size = strtoul(digits, end, 2);
    if (size <= (unsigned long)LONG_MAX + is_negative)
        return (long)(is_negative ? -size : size);
    errno = ERANGE;
    return is_negative ? LONG_MIN : LONG_MAX;
}

weak_alias(__isoc23_strtol, __isoc23_strtoll);
weak_alias(__isoc23_strtol, __isoc23_strtoimax);
weak_alias(__isoc23_strtoul, __isoc23_strtoull);
weak_alias(__isoc23_strtoul, __isoc23_strtoumax);

/* These read as C17's do: %i takes no binary number. */

weak int __isoc23_vsscanf(const char *text, const char *format, va_list arguments)
{
    return vsscanf(text, format, arguments);
}

weak int __isoc23_vfscanf(FILE *file, const char *format, va_list arguments)
{
    return vfscanf(file, format, arguments);
}

weak int __isoc23_sscanf(const char *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int count = vsscanf(text, format, arguments);
    va_end(arguments);
    return count;
}

weak int __isoc23_fscanf(FILE *file, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int count = vfscanf(file, format, arguments);
    va_end(arguments);
    return count;
}
