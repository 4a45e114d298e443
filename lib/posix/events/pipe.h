/* What the file system needs of pipes. */
#pragma once

#include "lib/posix/core/description.h"

/* It lies in a named pipe's node, with `pipe` NULL at first. */
struct fifo {
    struct pipe *pipe; /* while it is open */
    void (*describe)(struct fifo *self, struct stat *status);
    void (*release)(struct fifo *self);
};

/*
 * Waits for the other end, as `flags` say. The node must stay until `release` has been called for
 * this open, which happens exactly once, and at once if it fails.
 */
long posix_open_fifo(struct fifo *fifo, int flags, struct description **opened);

/* One more end of a pipe without a name, for /proc. -ENODEV if `other` is no end of a pipe. */
long posix_reopen_pipe(struct description *other, int flags, struct description **opened);
