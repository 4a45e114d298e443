/*
 * Lines on the console about what the spec lacks, where an errno alone would mislead. Each is said
 * once, and only for the first few ports and destinations. All of these may give up the lock.
 */
#pragma once

#include "ip/address.h"

void posix_remark_if_private(uint16_t port);

/* After a connect or a send. Returns `status`. */
long posix_remark_if_refused(long status, struct ip to, uint16_t port);
