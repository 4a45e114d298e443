/* Advisory locks: on records, by fcntl, and on whole files, by flock. The two kinds never meet. */
#pragma once

#include "store/inode.h"

/* For F_GETLK and its five relatives. */
long posix_lock_record(struct description *description, int command, struct flock *callers);

/* All that a process or a description has on that file. */
void posix_drop_locks(struct inode *file, const void *owner);
