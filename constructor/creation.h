/* The components that a creator makes from its templates. They and its programs end with it. */
#pragma once

#include "constructor/state/component.h"

/* At boot: lists the templates' places as vacant. The status is the kernel's. */
long creation_reserve(void);

/* For the supervisor of a creator that has stopped. Both carry on where they left off, and pause.
 */
void creation_destroy_children(struct component *creator);

/* Once its threads have left. False while one is not gone yet, which will wake it. */
bool creation_delete_children(struct component *creator);
