/* A Linux instance: the library OS does all that there is to do. */
#include "lib/linux/instance.h"

int main(void)
{
    linux_start();
}
