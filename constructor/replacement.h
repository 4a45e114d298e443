/* Giving a component another program, which it keeps only if an instance of that gets ready. */
#pragma once

#include "constructor/state/component.h"

/*
 * As control_replace, for a program of its template. One with a main must also not fail within
 * `probation` nanoseconds of being ready, or that is -EOWNERDEAD. Needs the lock, and pauses and
 * waits.
 */
long replacement_run(struct component *component, const struct bound_program *program,
                     uint64_t deadline, uint64_t probation);

/* For a component that is gone: it has that program whenever it is next built. Pauses. */
void replacement_put_by(struct component *component, const struct bound_program *program);
