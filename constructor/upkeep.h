/* What a component needs done when nobody calls for it: its start, reclaiming and restart. */
#pragma once

#include "constructor/state/component.h"

/*
 * For its supervisor, with the lock. Does all that is due, with pauses. Returns a server that its
 * start has to wait for, or NULL; `instance.due` says when to look again regardless.
 */
struct component *upkeep_attend(struct component *component, uint64_t now);
