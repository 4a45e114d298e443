/* First fit over a list of free runs. Each run describes itself, so freeing needs no memory. */
#include <string.h>

#include "pages.h"

enum {
    /* Few calls, yet little kept from the threads and regions that share the pool. */
    GROWTH_STEP = 16 * PAGE_BYTES,
};

struct free_run {
    struct free_run *next;
    uintptr_t end;
};

static bool grow(struct heap *heap, size_t length)
{
    if (length > heap->end - heap->backed || !janus_back_pages(heap->backed, length))
        return false;
    heap->backed += length;
    return true;
}

static bool take_fresh(struct heap *heap, size_t length)
{
    size_t ready = heap->backed - heap->fresh;

    if (length > ready) {
        size_t missing = length - ready;

        if (!(missing < GROWTH_STEP && grow(heap, GROWTH_STEP)) && !grow(heap, missing))
            return false;
    }
    heap->fresh += length;
    return true;
}

/* Takes from the start of the run at `link`. The last run can go on into fresh pages. */
static bool take_from(struct heap *heap, struct free_run **link, size_t length)
{
    struct free_run *run = *link;
    size_t available = run->end - (uintptr_t)run;

    if (length > available && !(run->end == heap->fresh && take_fresh(heap, length - available)))
        return false;
    if (length < available) {
        *link = (struct free_run *)((uintptr_t)run + length);
        **link = *run;
    } else {
        *link = run->next;
    }
    memset(run, 0, length < available ? length : available);
    return true;
}

uintptr_t janus_heap_take(struct heap *heap, size_t length)
{
    for (struct free_run **link = &heap->free; *link; link = &(*link)->next) {
        uintptr_t start = (uintptr_t)*link;

        if (take_from(heap, link, length))
            return start;
    }
    return take_fresh(heap, length) ? heap->fresh - length : 0;
}

bool janus_heap_extend(struct heap *heap, uintptr_t start, size_t length)
{
    if (start == heap->fresh)
        return take_fresh(heap, length);
    for (struct free_run **link = &heap->free; *link; link = &(*link)->next) {
        if ((uintptr_t)*link >= start)
            return (uintptr_t)*link == start && take_from(heap, link, length);
    }
    return false;
}

bool janus_heap_holds(const struct heap *heap, uintptr_t start, size_t length)
{
    if (start < heap->start || start > heap->fresh || length > heap->fresh - start)
        return false;
    for (const struct free_run *run = heap->free; run; run = run->next) {
        if (run->end > start)
            return (uintptr_t)run >= start + length;
    }
    return true;
}

size_t janus_heap_unused(const struct heap *heap)
{
    size_t bytes = heap->backed - heap->fresh;

    for (const struct free_run *run = heap->free; run; run = run->next)
        bytes += run->end - (uintptr_t)run;
    return bytes;
}

void janus_heap_release(struct heap *heap, uintptr_t start, size_t length)
{
    uintptr_t end = start + length < heap->fresh ? start + length : heap->fresh;
    struct free_run **link = &heap->free;

    if (start < heap->start)
        start = heap->start;
    if (start >= end)
        return;
    while (*link && (*link)->end < start)
        link = &(*link)->next;

    /* Swallow every run that touches or overlaps the range. */
    struct free_run *next = *link;
    for (; next && (uintptr_t)next <= end; next = next->next) {
        if ((uintptr_t)next < start)
            start = (uintptr_t)next;
        if (next->end > end)
            end = next->end;
    }
    *link = (struct free_run *)start;
    **link = (struct free_run){next, end};
}
