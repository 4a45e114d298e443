/* A component's file area, where it sees the pages of the image that its `files` name. */
#pragma once

#include "constructor/state/component.h"

/* The page-table nodes that this takes. Its pool gets them on top of its `memory`. */
uint64_t files_node_pages(const struct component *component);

long files_load(const struct component *component);

/* At boot, in the order of ids. A flat component's area lasts, and its replicas share its nodes. */
long files_reserve(const struct component *component);
