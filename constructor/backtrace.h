/* Prints where a component was, by its frame pointers. `janus run` adds function, file and line. */
#pragma once

#include "constructor/state/component.h"

/* Needs the console held. */
void backtrace_say(const struct component *component, uint64_t ip, uint64_t sp, uint64_t frame);
