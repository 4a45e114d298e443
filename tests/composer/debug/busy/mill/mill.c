#include <interfaces/mill.h>
#include <stdlib.h>
#include <unistd.h>

static volatile bool is_grinding;

void janus_init(void)
{
    while (getenv("stalls"))
        sleep(1000);
}

long serve_mill_grind(void)
{
    for (;;)
        is_grinding = true;
}

long serve_mill_is_grinding(void)
{
    return is_grinding;
}

long serve_mill_visit(void)
{
    static long visits;

    return visits++;
}
