/* A Linux instance: the library OS does all that there is to do. */
#include <janus/self.h>

#include "lib/linux/instance.h"

void janus_libc_start(void)
{
    linux_start();
}
