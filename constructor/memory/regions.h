/* Memory that a client shares with one server: mapped once for each, under each one's key. */
#pragma once

#include "constructor/state/component.h"

/* At boot: the page-table nodes for all that it may share. The status is the kernel's. */
long regions_reserve(const struct component *client);

/* Unmaps all of a stopped client's, on both sides, and undoes their covers. */
void regions_release(const struct component *client);

/* Takes all that clients have ever shared with a place out of it. They keep their own side. */
void regions_withdraw(struct component *vacant);
