/* Apart, since it links the sending of signals. */
#include "lib/libc/linux.h"
#include "lib/libc/thread_state.h"
#include "lib/posix/core/platform.h"

void posix_signal_broken_pipe(void)
{
    janus_linux_tkill(own_tid(), SIGPIPE);
}
