#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    const char *who = getenv("who"); /* from `params` in system.toml */

    printf("hello, %s\n", who ? who : "nobody");
    return 0;
}
