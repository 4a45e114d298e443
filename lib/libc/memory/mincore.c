/* Linked only into programs that call mincore. */
#include <errno.h>

#include "calls.h"
#include "lib/libc/linux.h"
#include "spans.h"

/* A pthread's stack is a mapping. Any other ends at the thread's context. */
static bool is_in_used_stack(struct span span)
{
    const uintptr_t top = (uintptr_t)janus_context();
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

    return top - frame < MAX_STACK_BYTES && span.start + PAGE_BYTES > frame &&
           span.end - PAGE_BYTES <= top;
}

static long describe(struct span span, unsigned char *pages)
{
    const bool is_whole = is_in_program(span) || is_in_used_stack(span);

    if (!is_whole && !is_mapped(span))
        return is_beyond_area(span) ? -EPERM : -ENOMEM;
    for (uintptr_t page = span.start; page < span.end; page += PAGE_BYTES)
        *pages++ = is_whole || janus_mappings_has_page(page);
    return 0;
}

long janus_linux_mincore(uintptr_t address, size_t length, unsigned char *pages)
{
    struct span span;

    if (!to_span(address, length, &span))
        return address % PAGE_BYTES ? -EINVAL : -ENOMEM;
    janus_lock(&janus_memory_lock);
    long status = length ? describe(span, pages) : 0;
    janus_unlock(&janus_memory_lock);
    return status;
}
