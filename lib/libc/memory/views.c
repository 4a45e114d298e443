#include "views.h"

#include <errno.h>

#include "calls.h"
#include "lib/libc/musl.h"
#include "lib/posix/core/platform.h"
#include "lib/posix/files/pages.h"
#include "spans.h"
#include "view_pages.h"

enum {
    MOST_VIEWS = 65530, /* as Linux has mappings */
};

/* By address. */
static struct view **views;
static uint32_t count, room;

/* Of the first that ends above the address. */
static uint32_t place_of(uintptr_t address)
{
    uint32_t low = 0, high = count;

    while (low < high) {
        const uint32_t middle = (low + high) / 2;

        if (views[middle]->span.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct view *janus_first_view(struct span span)
{
    const uint32_t place = place_of(span.start);

    return place < count && span.start < span.end && views[place]->span.start < span.end
               ? views[place]
               : NULL;
}

static void insert(struct view *view)
{
    const uint32_t place = place_of(view->span.start);

    memmove(&views[place + 1], &views[place], (count++ - place) * sizeof(struct view *));
    views[place] = view;
}

static void take_out(const struct view *view)
{
    const uint32_t place = place_of(view->span.start);

    memmove(&views[place], &views[place + 1], (--count - place) * sizeof(struct view *));
}

/* It has room in the list, but is not in it yet. */
static struct view *new_view(const struct view *like)
{
    if (count == room && count < MOST_VIEWS) {
        const uint32_t more = room < MOST_VIEWS / 2 ? 2 * room + 2 : MOST_VIEWS;
        struct view **larger = __libc_realloc(views, more * sizeof(struct view *));

        if (larger)
            views = larger, room = more;
    }
    struct view *view = count < room ? posix_allocate(sizeof *view) : NULL;

    if (!view)
        return NULL;
    *view = *like;
    view->node = (struct list_node){0};
    posix_pages_hold(view->file);
    list_append(posix_pages_mappings(view->file), &view->node);
    return view;
}

static void free_view(struct view *view)
{
    list_remove(&view->node);
    posix_pages_release(view->file);
    posix_free(view);
}

static void delete_view(struct view *view)
{
    take_out(view);
    free_view(view);
}

static long mark(struct span span, unsigned access)
{
    janus_lock(&janus_memory_lock);
    const long status = janus_mappings_replace(span, IS_MAPPED | IS_VIEW | (access ? IS_OPEN : 0));

    janus_unlock(&janus_memory_lock);
    return status;
}

long janus_view_add(const struct view *wanted)
{
    struct view *view = mark(wanted->span, wanted->access) < 0 ? NULL : new_view(wanted);

    if (!view)
        return -ENOMEM;
    view->is_copied |= !view->is_shared && view->access & CAN_WRITE;
    view->copies_end = view->span.start;
    insert(view);
    if (janus_view_show(view, view->span) >= 0)
        return 0;
    janus_views_drop(view->span);
    return -ENOMEM;
}

/* The old ones keep their files, and so their pages, until nothing shows those. */
long janus_view_replace(const struct view *wanted)
{
    const struct span span = wanted->span;
    struct list old = {0};
    struct view *view;

    while ((view = janus_first_view(span))) {
        take_out(view);
        list_append(&old, &view->node);
    }
    const long status = janus_view_add(wanted);

    view = janus_first_view(span);
    if (old.first && !view)
        system_unmap(span.start, length_of(span) / PAGE_BYTES);
    else if (old.first && view->is_copied)
        janus_view_hide(view, view->copies_end);
    while (old.first)
        free_view(CONTAINER_OF(old.first, struct view, node));
    return status;
}

static long cut_at(uintptr_t address)
{
    struct view *lower = janus_first_view((struct span){address, address + PAGE_BYTES});

    if (!lower || lower->span.start == address)
        return 0;
    struct view *upper = new_view(lower);

    if (!upper)
        return -ENOMEM;
    upper->first += (address - lower->span.start) / PAGE_BYTES;
    upper->span.start = lower->span.end = address;
    *(lower->copies_end < address ? &upper->copies_end : &lower->copies_end) = address;
    insert(upper);
    return 0;
}

long janus_views_cut(struct span span)
{
    return cut_at(span.start) < 0 ? -ENOMEM : cut_at(span.end);
}

static bool continues(const struct view *lower, const struct view *upper)
{
    return lower->span.end == upper->span.start && lower->file == upper->file &&
           lower->first + length_of(lower->span) / PAGE_BYTES == upper->first &&
           lower->access == upper->access && lower->is_shared == upper->is_shared &&
           lower->may_write == upper->may_write && lower->is_copied == upper->is_copied &&
           (lower->copies_end == lower->span.end || upper->copies_end == upper->span.start);
}

void janus_views_join(struct span span)
{
    for (uint32_t place = place_of(span.start - 1);
         place + 1 < count && views[place]->span.end <= span.end;) {
        struct view *lower = views[place];
        const struct view upper = *views[place + 1];

        if (!continues(lower, &upper)) {
            place++;
            continue;
        }
        delete_view(views[place + 1]);
        if (lower->copies_end == lower->span.end)
            lower->copies_end = upper.copies_end;
        lower->span.end = upper.span.end;
    }
}

void janus_views_drop(struct span span)
{
    for (struct view *view; (view = janus_first_view(span));) {
        janus_view_hide(view, view->span.start);
        delete_view(view);
    }
}

static long set_access(struct view *view, unsigned access)
{
    const unsigned before = view->access;

    view->access = access;
    if (access & CAN_WRITE && !view->is_copied) {
        view->is_copied = !view->is_shared;
        if (view->is_copied || !(before & CAN_WRITE))
            return janus_view_show(view, view->span);
    }
    /* The constructor may refuse to make a hole writable. */
    const uintptr_t end = view->is_copied ? view->copies_end : view->span.end;

    if (before != access)
        system_protect(view->span.start, (end - view->span.start) / PAGE_BYTES, access);
    return 0;
}

long janus_view_protect(struct view *view, unsigned access)
{
    const struct view before = *view;

    if (mark(view->span, access) < 0)
        return -ENOMEM;
    if (set_access(view, access) >= 0)
        return 0;
    view->access = before.access;
    view->is_copied = false;
    view->copies_end = view->span.start;
    janus_view_show(view, view->span);
    mark(view->span, view->access);
    return -ENOMEM;
}

long janus_view_discard(struct view *view)
{
    if (!view->is_copied)
        return 0;
    /* Another thread must find no hole. Only without room for both do the old copies go first. */
    view->copies_end = view->span.start;
    return janus_view_show(view, view->span) >= 0 ? 0 : janus_view_show(view, view->span);
}

long janus_view_move(struct view *view, struct span to)
{
    const struct span from = view->span;
    const struct span added = {to.start + length_of(from), to.end};
    struct view more = *view;

    /* The new part comes first, since that can be undone. */
    more.span = added;
    more.first += length_of(from) / PAGE_BYTES;
    if (added.start < added.end && janus_view_add(&more) < 0)
        return -ENOMEM;
    if (to.start != from.start) {
        if (mark(to, view->access) < 0 ||
            system_move(from.start, to.start, length_of(from) / PAGE_BYTES) < 0) {
            janus_views_drop(added);
            return -ENOMEM;
        }
        take_out(view);
        view->span = (struct span){to.start, added.start};
        view->copies_end += to.start - from.start;
        insert(view);
    }
    janus_views_join(to);
    return 0;
}
