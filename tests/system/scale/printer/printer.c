#include <stdio.h>

int main(void)
{
    return puts("a line") < 0;
}
