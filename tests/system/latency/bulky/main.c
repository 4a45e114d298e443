/* Ends a little after boot, and leaves much to reclaim. */
#include <unistd.h>

static volatile char bulk[128 << 20];

int main(void)
{
    usleep(1000);
    return bulk[0];
}
