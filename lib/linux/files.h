/* What the rest of the library OS can add to the file system. lib/linux/proc keeps it. */
#pragma once

#include "lib/posix/files/open_file.h"
#include "lib/posix/files/store/generated.h"
#include "lib/posix/files/store/root.h"

/* Serves the character devices with the numbers from `first` to `last`, as st_rdev has them. */
struct driver {
    dev_t first, last;
    /*
     * Permissions have been checked. `flags` are open's, with O_NOCTTY; a description keeps those
     * in POSIX_LASTING_FLAGS. It may wait. A description that holds `node`, and describes itself by
     * posix_describe_inode, gets fchmod, fchown and its path in /proc/PID/fd.
     */
    long (*open)(struct inode *node, int flags, struct description **opened);
    struct driver *next;
};

/* It goes before the layer's own, which are in `enum device`. Nodes come from posix_plant. */
void linux_add_driver(struct driver *driver);

/* The PID of a description of the folder /proc/PID, or else 0. */
pid_t proc_id_behind(struct description *description);
