/* The scheduler's records. They share its buffer with those of the calls that it serves. */
#include "trace.h"

#ifdef JANUS_TRACE

/* By core; NULL if it was taken back or did not fit. */
static volatile struct trace_record *last_switches[MAX_CORES];

static volatile struct trace_record *append(enum trace_kind kind, uint32_t thread, long value)
{
    struct trace_header *header = (struct trace_header *)(janus_self.base + TRACE_AREA);
    uint64_t index = __atomic_fetch_add(&header->count, 1, __ATOMIC_RELAXED);

    if (index >= header->capacity)
        return NULL;
    volatile struct trace_record *record = (struct trace_record *)(header + 1) + index;
    record->ticks = __builtin_ia32_rdtsc();
    record->value = (int32_t)value;
    record->thread = thread;
    record->core = janus_active_core();
    record->kind = kind;
    return record;
}

void trace_event(enum trace_kind kind, const struct thread *thread, long value)
{
    append(kind, thread->id, value);
}

void trace_switch(const struct thread *next)
{
    last_switches[janus_active_core()] = append(TRACE_SWITCH, next->id, 0);
}

void trace_switched(const struct thread *self, long status)
{
    volatile struct trace_record *last = last_switches[janus_active_core()];

    if (status != 0 && last) {
        /* It did not happen, and the record is ours to take back. */
        last->kind = TRACE_NOTHING;
        last_switches[janus_active_core()] = NULL;
    } else if (status == 0 && (!last || last->thread != self->id)) {
        /* The kernel has switched to the scheduler's thread, after an interrupt. */
        trace_switch(self);
    }
}

#endif
