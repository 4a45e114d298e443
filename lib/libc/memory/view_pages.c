#include "view_pages.h"

#include <errno.h>
#include <sys/mman.h>

#include "calls.h"
#include "lib/libc/musl.h"
#include "lib/posix/files/pages.h"
#include "spans.h"

/* Pages that follow each other both in a view and where the file keeps them. */
struct run {
    uintptr_t start;
    const char *source; /* NULL for one page of a hole */
    size_t bytes;
};

static void *new_pages(size_t bytes)
{
    const long start =
        janus_anonymous_call(SYS_mmap, 0, (long)bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, 0);

    return start < 0 ? NULL : (void *)start;
}

static long alias(const struct view *view, struct run run)
{
    static const char *zeros; /* never writable in a view, since that fills its holes */

    if (!run.source && !zeros && !(zeros = new_pages(PAGE_BYTES)))
        return -ENOMEM;
    return system_alias(run.start, (uintptr_t)(run.source ? run.source : zeros),
                        run.bytes / PAGE_BYTES, view->access);
}

/* By way of an alias, so that another thread never finds a hole or half a copy. */
static long copy(struct view *view, struct run run)
{
    char *copies = new_pages(run.bytes);

    if (!copies)
        return -ENOMEM;
    if (run.source)
        memcpy(copies, run.source, run.bytes);
    const long status = alias(view, (struct run){run.start, copies, run.bytes});

    janus_anonymous_call(SYS_munmap, (long)copies, (long)run.bytes, 0, 0, 0);
    if (status >= 0)
        view->copies_end = run.start + run.bytes;
    return status;
}

static long find(const struct view *view, uintptr_t address, const void **page)
{
    return posix_pages_find(view->file, view->first + (address - view->span.start) / PAGE_BYTES,
                            view->is_shared && view->access & CAN_WRITE, page);
}

static long find_run(const struct view *view, struct span part, struct run *run)
{
    const void *page = NULL;
    const long status = find(view, part.start, &page);

    *run = (struct run){part.start, page, PAGE_BYTES};
    while (status >= 0 && run->source && run->start + run->bytes < part.end &&
           find(view, run->start + run->bytes, &page) >= 0 && page == run->source + run->bytes)
        run->bytes += PAGE_BYTES;
    return status;
}

void janus_view_hide(struct view *view, uintptr_t from)
{
    system_unmap(from, (view->span.end - from) / PAGE_BYTES);
    if (view->copies_end > from)
        view->copies_end = from;
}

/* As on Linux, even private copies go with the part of the file that they were made of. */
static void drop_copies_past_the_end(struct view *view)
{
    uintptr_t end = view->copies_end;
    const void *page = NULL;

    while (end > view->span.start && find(view, end - PAGE_BYTES, &page) == -ENXIO)
        end -= PAGE_BYTES;
    if (end < view->copies_end)
        janus_view_hide(view, end);
}

long janus_view_show(struct view *view, struct span part)
{
    struct run run;

    if (view->is_copied) {
        drop_copies_past_the_end(view);
        part = (struct span){view->copies_end, view->span.end};
    }
    for (; part.start < part.end; part.start += run.bytes) {
        long status = find_run(view, part, &run);

        if (status == -ENXIO) {
            if (!view->is_copied)
                janus_view_hide(view, part.start);
            return 0;
        }
        if (status >= 0)
            status = view->is_copied ? copy(view, run) : alias(view, run);
        if (status < 0) {
            /* What is there may be about to be freed. */
            system_unmap(part.start, length_of(part) / PAGE_BYTES);
            return -ENOMEM;
        }
    }
    return 0;
}

long posix_pages_changed(struct inode *file, uint64_t first, uint64_t count)
{
    const uint64_t end = count < UINT64_MAX - first ? first + count : UINT64_MAX;
    long status = 0;

    LINK_IN(janus_view_calls_entry);
    for (struct list_node *node = posix_pages_mappings(file)->first; node; node = node->next) {
        struct view *view = CONTAINER_OF(node, struct view, node);
        const uint64_t view_end = view->first + length_of(view->span) / PAGE_BYTES;
        const uint64_t low = first > view->first ? first : view->first;
        const uint64_t high = end < view_end ? end : view_end;
        const uintptr_t origin = view->span.start - view->first * PAGE_BYTES;

        if (low < high && janus_view_show(view, (struct span){origin + low * PAGE_BYTES,
                                                              origin + high * PAGE_BYTES}) < 0)
            status = -ENOSPC;
    }
    return status;
}

bool posix_pages_are_writable(struct inode *file)
{
    for (struct list_node *node = posix_pages_mappings(file)->first; node; node = node->next) {
        const struct view *view = CONTAINER_OF(node, struct view, node);

        if (view->is_shared && view->may_write)
            return true;
    }
    return false;
}
