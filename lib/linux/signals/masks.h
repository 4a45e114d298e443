/* The signals that the running task blocks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void masks_set(uint64_t blocked);

/* Ends the mask of a call that has waited under one of its own, if that is still in force. */
void masks_end_temporary(void);

/* Leaves out what cannot be blocked. 0, -EINVAL or -EFAULT. */
long masks_read(uint64_t *set, const uint64_t *callers, size_t bytes);
