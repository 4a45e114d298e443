#include <stdio.h>

int main(void)
{
    puts("spinning");
    for (;;)
        continue;
}
