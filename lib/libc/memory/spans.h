/* What the memory calls ask about the addresses that they are given. */
#pragma once

#include <string.h>

#include "lib/libc/services.h"
#include "mappings.h"

/* Rounds the length up to pages. False if the start is not aligned, or the span wraps around. */
static inline bool to_span(uintptr_t start, size_t length, struct span *span)
{
    *span = (struct span){start, start + ((length + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES)};
    return start % PAGE_BYTES == 0 && length <= UINTPTR_MAX - (PAGE_BYTES - 1) - start;
}

static inline uintptr_t length_of(struct span span)
{
    return span.end - span.start;
}

static inline bool is_in_area(struct span span)
{
    return span.start >= janus_mappings_area().start && span.end <= janus_mappings_area().end;
}

/* Whether it touches the component's program, devices, stacks or regions. */
static inline bool is_sealed(struct span span)
{
    return !is_in_area(span) && span.end > janus_self.base &&
           span.start < janus_self.base + key_base(1);
}

/* The component's name is the last thing that the loader puts there. */
static inline bool is_in_program(struct span span)
{
    return span.start >= janus_self.base &&
           span.end - PAGE_BYTES <= (uintptr_t)janus_self.name + strlen(janus_self.name);
}

/* Only the constructor knows the holes among the devices, files, stacks and regions. */
static inline bool is_whole_and_sealed(struct span span)
{
    return span.start < janus_mappings_area().end
               ? is_in_program(span)
               : system_is_mapped(span.start, length_of(span) / PAGE_BYTES) > 0;
}

static inline bool is_free(struct span span)
{
    return janus_mappings_are(span, false);
}

static inline bool is_mapped(struct span span)
{
    return janus_mappings_are(span, true);
}

static inline long map_at(struct span span, unsigned kind)
{
    return janus_mappings_replace(span, kind) < 0 ? -ENOMEM : (long)span.start;
}
