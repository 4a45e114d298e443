/*
 * The program's descriptors: 0 is at its end, and 1 and 2 write to the console. Each function
 * returns a result or a negated errno value.
 */
#pragma once

#include <stdint.h>

/* For a call that no descriptor can take: that error, or -EBADF unless it is open. */
long descriptors_fail(int descriptor, long error);

long descriptors_read(int descriptor);
long descriptors_write(int descriptor, uint64_t buffer, uint64_t bytes);
long descriptors_write_parts(int descriptor, uint64_t parts, uint64_t count);
long descriptors_close(int descriptor);
long descriptors_control(int descriptor, unsigned request, uint64_t argument);
long descriptors_describe(int descriptor, uint64_t status);
long descriptors_describe_at(int descriptor, uint64_t path, uint64_t status, int flags);
