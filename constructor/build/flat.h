/* What the constructor does for flat components, which page themselves. */
#pragma once

#include "constructor/state/component.h"

/* For any component whose threads have gone: takes back its roots and their pages. It pauses. */
void flat_unload(const struct component *component);
