/* An ordinary Linux program, which knows nothing of Janus. */
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    const char *greeting = getenv("GREETING");

    printf("%s, %s\n", greeting ? greeting : "hello", count > 1 ? arguments[1] : "world");
    return 0;
}
