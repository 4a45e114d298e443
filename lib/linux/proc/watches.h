/* inotify. */
#pragma once

#include "lib/posix/files/extension.h"

enum {
    MAX_QUEUED_EVENTS = 16384,
};

/* As struct file_extension has them. */
void watches_notice(struct inode *file, uint32_t events);
void watches_notice_name(const struct slot *slot, struct inode *file, uint32_t event);
