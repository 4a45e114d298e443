/*
 * The bytes of a regular file. Whoever changes them has kept the inode, and sets its times. Whoever
 * moves or changes them holds the file's latch, since that gives way between pages.
 */
#pragma once

#include "inode.h"

/* These return how many bytes they moved, or the error that kept them from moving any. */
long posix_read_content(struct inode *file, int64_t offset, struct transfer *into);
long posix_write_content(struct inode *file, int64_t offset, struct transfer *from);

/* These return 0, or -ENOSPC with its bytes and its size as they were. */
long posix_resize(struct inode *file, int64_t size);
long posix_allocate_range(struct inode *file, int64_t start, int64_t end);
long posix_punch_hole(struct inode *file, int64_t start, int64_t end);

/* For SEEK_DATA and SEEK_HOLE, from an offset within the file. It gives the size if there is none.
 */
int64_t posix_seek_content(const struct inode *file, int64_t offset, bool wants_data);

int64_t posix_count_pages(const struct inode *file);

/* Its pages are freed at the end of the call. */
void posix_free_content(struct inode *file);
