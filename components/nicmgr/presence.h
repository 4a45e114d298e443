/* What the manager does and says when its link comes and goes. */
#pragma once

#include <stdbool.h>

/* Once the link has started. `address` is the param's text. */
void presence_introduce(const char *driver, const char *address);

/* With the lock: a tenant has asked for IPv6. Until then the machine does not speak it. */
void presence_want_ipv6(void);

/* For the thread that watches the link, without the lock, before each update. */
void presence_prepare(bool link_is_up);

/* With the lock, after each look at the link. */
void presence_update(bool link_is_up);
