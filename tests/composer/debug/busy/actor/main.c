/* Gets into the state that its `act` param names, and stays there. */
#include <interfaces/mill.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *volatile hoard;

static void *rest(void *nothing)
{
    for (;;)
        sleep(1000);
    return nothing;
}

static bool acts(const char *act)
{
    return strcmp(getenv("act"), act) == 0;
}

int main(void)
{
    pthread_t thread;

    while (acts("take_over") && !mill_is_grinding())
        usleep(1000);
    if (acts("grind") || acts("take_over"))
        mill_grind();
    if (acts("crash") && mill_visit() < 3)
        abort();
    if (acts("hoard"))
        hoard = malloc(3 << 20);
    for (int i = 0; acts("hang") && i < 2; i++)
        pthread_create(&thread, NULL, rest, NULL);
    if (!acts("leave"))
        rest(NULL);
    return 0;
}
