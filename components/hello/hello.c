#include <stdio.h>

int main(void)
{
    printf("Hello from Janus\n");
    return 0;
}
