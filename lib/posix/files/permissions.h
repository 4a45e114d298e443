/* What the running process may do to a file. */
#pragma once

#include "store/inode.h"

/* `access` is made of R_OK, W_OK and X_OK. Returns 0 or -EACCES. */
long posix_may(const struct inode *inode, int access);

/* Whether it is the owner, or may act as one. */
bool posix_owns(const struct inode *inode);

/* Whether the folder's names may be changed: 0, -ENOENT or -EACCES. */
long posix_may_change_names(const struct inode *folder);

/* The same for a name that `file` has there, which gives -EPERM in another's sticky folder. */
long posix_may_take_name(const struct inode *folder, const struct inode *file);

/* Whether the file keeps S_ISGID when the process sets its mode. */
bool posix_may_run_as_group(const struct inode *file);

/* A new file gets the umask, unless it is a link, and perhaps its folder's group. */
void posix_inherit(struct inode *file, const struct inode *folder);

/* A file that is written or given away no longer runs as its owner. */
void posix_drop_privileges(struct inode *file);
