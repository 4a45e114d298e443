/* What the constructor does for flat components and their pager. All of these pause. */
#pragma once

#include "constructor/state/component.h"

/* For any component: maps its file and gives it the pager's capability, if it is to have them. */
long flat_load(const struct component *component);

/* For any component whose threads have left: takes back what its pager has mapped. */
void flat_unload(const struct component *component);
