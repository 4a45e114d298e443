/* Does what the spec's `act` parameter says, so that `janus run` sees each kind of ending. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int *volatile nowhere;

/* It faults between two calls, where GCC cannot be without the function's frame. */
__attribute__((noinline)) static int read_nowhere(void)
{
    puts("reading");
    return printf("%d\n", *nowhere) < 0; /* the faulting line */
}

int main(void)
{
    const char *act = getenv("act");

    printf("ready to %s\n", act);
    fflush(stdout);
    while (strcmp(act, "sleep") == 0)
        sleep(1000);
    while (strcmp(act, "chatter") == 0)
        printf("%0100d\n", 0);
    if (strcmp(act, "fault") == 0)
        return read_nowhere() + 1; /* the calling line */
    return strcmp(act, "succeed") == 0 ? 0 : 3;
}
