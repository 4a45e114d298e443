/* putc and its kin, for get_character.c's reason. They are apart so as not to link stdin. */
#include "lib/libc/musl.h"

static int put_character(int character, FILE *stream)
{
    FLOCK(stream);
    int result = putc_unlocked(character, stream);
    FUNLOCK(stream);
    return result;
}
weak_alias(put_character, fputc);
weak_alias(put_character, putc);
weak_alias(put_character, _IO_putc);

weak int putchar(int character)
{
    return put_character(character, stdout);
}
