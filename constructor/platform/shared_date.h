/*
 * The date in a system where it can be set. It lies in one page, which every component sees
 * read-only, so it changes for all of them at once. Statuses are the kernel's.
 */
#pragma once

#include "constructor/state/component.h"

/* At boot, once janus_self has the date. Does nothing unless some component has the grant. */
long shared_date_open(void);
bool shared_date_is_open(void);

long shared_date_map(const struct component *component, uint64_t offset);
