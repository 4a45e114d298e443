/* The tree that a component starts with: its archives, /tmp and /dev. */
#pragma once

#include "inode.h"

/* Linux's numbers for them. */
enum device {
    DEVICE_NULL = 0x103,
    DEVICE_ZERO = 0x105,
    DEVICE_FULL = 0x107,
    DEVICE_RANDOM = 0x108,
    DEVICE_URANDOM = 0x109,
    DEVICE_TTY = 0x500,
    DEVICE_CONSOLE = 0x501,
};

/* Without a reference. The first call makes the tree, and gives NULL if memory is short. */
struct inode *posix_root(void);

/*
 * Puts a file without a name at an absolute path, in place of whatever is there, and makes missing
 * folders. It takes over the reference, which may be NULL for want of memory. 0 or -ENOMEM.
 */
long posix_plant(const char *path, struct inode *inode);
/* Takes away what that has put there. It needs no running process. */
void posix_uproot(struct inode *inode);

/* Frees all files, for the next call to start afresh. None may be open or mapped. */
void posix_forget_files(void);
