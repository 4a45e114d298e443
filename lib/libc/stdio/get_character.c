/* getc and its kin. musl's lock a stream under no thread's name, so nobody could inherit. */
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

weak int getchar(void)
{
    return get_character(stdin);
}
