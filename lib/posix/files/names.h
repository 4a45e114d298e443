/* Making and removing names. */
#pragma once

#include "store/folder.h"

/* Whether the folder's names may be changed: 0, -ENOENT or -EACCES. */
long posix_may_change_names(const struct inode *folder);

/* Makes a file at a free slot, which then has it. The umask is applied, except to a link. */
long posix_create(struct slot *slot, mode_t mode, const char *target);
