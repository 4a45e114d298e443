/* Hooks for `janus run --trace`, all inside the section. In any other build they leave no code. */
#pragma once

#include "lib/trace/records.h"
#include "state.h"

#ifdef JANUS_TRACE

#define IS_TRACED true

void trace_event(enum trace_kind kind, const struct thread *thread, long value);

/* Around a dispatch. The status is the dispatch's, and `self` is running. */
void trace_switch(const struct thread *next);
void trace_switched(const struct thread *self, long status);

#else

#define IS_TRACED false
#define trace_event(kind, thread, value) ((void)0)
#define trace_switch(next) ((void)0)
#define trace_switched(self, status) ((void)0)

#endif
