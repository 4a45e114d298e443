/* getc, putc and their kin. musl's lock a stream under no thread's name, so nobody could inherit.
 */
#include "lib/libc/musl.h"

static int get_character(FILE *stream)
{
    FLOCK(stream);
    int character = getc_unlocked(stream);
    FUNLOCK(stream);
    return character;
}
weak_alias(get_character, fgetc);
weak_alias(get_character, getc);
weak_alias(get_character, _IO_getc);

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

weak int getchar(void)
{
    return get_character(stdin);
}

weak int putchar(int character)
{
    return put_character(character, stdout);
}
