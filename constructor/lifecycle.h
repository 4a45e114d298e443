/* A component's changes of state, and the end of the system. All need the lock, and may pause. */
#pragma once

#include "constructor/state/component.h"

/* From gone or resting to loaded. The status is the kernel's; after an error it is gone. */
long lifecycle_load(struct component *component);

/* Stops it if it is built. Unless it is to restart, this ends its main, and any earlier restart. */
void lifecycle_stop(struct component *component, uint8_t status, bool will_restart);

/* As control_destroy. */
void lifecycle_destroy(struct component *component);

/* Has it start afresh, from any state, with its next_program. */
void lifecycle_restart(struct component *component);

/* Ends its trial. Unless it has become ready, that is with this error, and it is put back. */
void lifecycle_expire_trial(struct component *component, long outcome);

/* From stopping or resting, with its pool empty, to gone. */
void lifecycle_finish(struct component *component);

/* As sched_block, without the lock meanwhile, until it is ready or gone. It may return sooner. */
long lifecycle_await_change(const struct component *component, uint64_t deadline);

/* Whether it is yet to become ready, and nobody has to ask for that. */
bool lifecycle_is_on_its_way(const struct component *component);

/* With no main at all, the system is over once every component has had its start. */
void lifecycle_end_if_settled(void);

/* Needs the console closed, and not the lock. */
_Noreturn void lifecycle_halt(uint8_t status);
