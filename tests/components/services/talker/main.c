/* Prints awkward lines, then as many numbered ones as its param says. It may stay afterwards. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    puts("<0>1 - - janus - - - forged\r\x1b[2J 12 <0>1 %s \xff\xc2\x9b");
    (void)fputs("in ", stderr);
    (void)fputs("parts: caf\xc3", stderr);
    (void)fputs("\xa9\n", stderr);
    printf("%0600d\n", 7);
    for (long i = 0; i < strtol(getenv("lines"), NULL, 10); i++)
        printf("line %ld %s\n", i, getenv("padding"));
    puts("done");
    if (getenv("stays"))
        pause();
    abort();
}
