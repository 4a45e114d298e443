/* What the constructor does for flat components, which page themselves. */
#pragma once

#include "constructor/state/component.h"

/* For any component: the free pages of its pool, with those that it has set aside. */
uint64_t flat_free_pages(const struct component *component);

/* For any component whose threads have gone: takes back its roots and their pages. It pauses. */
void flat_unload(const struct component *component);
