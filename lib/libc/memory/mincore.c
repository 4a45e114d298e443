/* Linked only into programs that call mincore. */
#include <errno.h>

#include "calls.h"
#include "lib/libc/linux.h"
#include "spans.h"

static long describe(struct span span, unsigned char *pages)
{
    const bool is_whole = is_whole_and_sealed(span);

    if (!is_whole && !is_mapped(span))
        return -ENOMEM;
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
