/* Making and removing names. */
#pragma once

#include "store/folder.h"

/* Makes a file at a free slot, which then has it. The umask is applied, except to a link. */
long posix_create(struct slot *slot, mode_t mode, const char *target);
