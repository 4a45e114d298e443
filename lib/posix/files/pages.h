/*
 * Between the file system, which owns a file's pages, and whoever maps them. The mapper keeps the
 * list of mappings, and serves mmap and its kin. All of these need the layer's lock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/containers/list.h"

struct inode;

/* The file system provides these. */

/*
 * Gives the regular file behind a descriptor, with a reference, and whether it was opened for
 * writing. Gives NULL for /dev/zero. -EBADF; -EACCES unless it was opened for reading; -ENODEV.
 */
long posix_pages_open(int descriptor, struct inode **file, bool *may_write);

void posix_pages_hold(struct inode *file);
void posix_pages_release(struct inode *file);

/* The mapper's own list. The file system only looks whether it is empty. */
struct list *posix_pages_mappings(struct inode *file);

/*
 * Gives the aligned page that holds that part of the file, with zeros after the file's end. It lies
 * in an archive, or in memory from mmap or malloc. A hole gives NULL. With `to_write` it is always
 * one of the file's own, which is made if need be. -ENXIO past the file's last page; -ENOSPC.
 */
long posix_pages_find(struct inode *file, uint64_t index, bool to_write, const void **page);

/* The mapper provides these. */

/* Whether a mapping can write to the file, or could after mprotect. */
bool posix_pages_are_writable(struct inode *file);

/*
 * To be called for a file that has such references, once posix_pages_find would give other answers
 * for these pages, and before their earlier memory is freed: after a copy from the archive, a
 * filled or punched hole, or a new size. It may call posix_pages_find, and be called from there. If
 * memory is too short to show a page, its mappings fault there, and this gives -ENOSPC.
 */
long posix_pages_changed(struct inode *file, uint64_t first, uint64_t count);
