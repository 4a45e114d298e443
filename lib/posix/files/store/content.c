#include "content.h"

#include <errno.h>
#include <string.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/platform.h"
#include "lib/posix/files/pages.h"
#include "page_list.h"
#include "room.h"

#define PAGE ((uint64_t)POSIX_PAGE_BYTES)
#define NO_INDEX UINT64_MAX

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t pages_for(uint64_t bytes)
{
    return (bytes + PAGE - 1) / PAGE;
}

static struct page *page_from(const struct inode *file, uint64_t index)
{
    struct numbered *found = posix_numbered_from(file->content.pages, index);

    return found ? CONTAINER_OF(found, struct page, index) : NULL;
}

static struct page *page_at(const struct inode *file, uint64_t index)
{
    struct page *page = page_from(file, index);

    return page && page->index.number == index ? page : NULL;
}

static bool has_own_bytes(const struct inode *file, uint64_t index)
{
    const struct page *page = page_at(file, index);

    return page && page->bytes;
}

/* How many of that page's bytes the image has. */
static uint64_t in_image(const struct inode *file, uint64_t index)
{
    const uint64_t bytes = file->content.image_bytes;

    return index * PAGE < bytes ? least(bytes - index * PAGE, PAGE) : 0;
}

static int weight_of(const struct inode *file, const struct page *page)
{
    return (page->bytes != NULL) - (in_image(file, page->index.number) != 0);
}

/* Moves the first of a list into the file. */
static struct page *attach(struct inode *file, uint64_t index, struct page **list)
{
    struct page *page = *list;

    *list = page->next;
    page->index.number = index;
    page->is_unwritten = false;
    posix_numbered_add(&file->content.pages, &page->index);
    file->content.extra_pages += weight_of(file, page);
    return page;
}

/* Takes the pages of that range out of the file, and gives them as a list. */
static struct page *detach(struct inode *file, uint64_t first, uint64_t end)
{
    struct page *list = NULL;

    for (struct page *page; (page = page_from(file, first)) && page->index.number < end;) {
        posix_numbered_remove(&file->content.pages, &page->index);
        file->content.extra_pages -= weight_of(file, page);
        page->next = list;
        list = page;
    }
    return list;
}

/* Frees the pages of that range a few at a time, for as long as no mapping can show them. */
static void drop_gently(struct inode *file, uint64_t first, uint64_t end)
{
    for (struct page *page; (!file->content.mappings.first || first >= pages_for(file->size)) &&
                            (page = page_from(file, first)) && page->index.number < end;) {
        posix_free_page_list(detach(file, first, least(page->index.number + FREED_IN_A_STEP, end)));
        posix_give_way();
    }
}

/* For the part of the range that lies within `size`. */
static long tell_mappings(struct inode *file, uint64_t first, uint64_t end, uint64_t size)
{
    end = least(end, pages_for(size));
    return file->content.mappings.first && first < end
               ? posix_pages_changed(file, first, end - first)
               : 0;
}

/* Gives the file bytes of its own there, from a list, which read as the file did. */
static struct page *back(struct inode *file, uint64_t index, struct page **list)
{
    struct page *hole = detach(file, index, index + 1);
    struct page *page = attach(file, index, list);

    if (!hole && in_image(file, index))
        memcpy(page->bytes, file->content.image + index * PAGE, in_image(file, index));
    else
        page->is_unwritten = true;
    posix_free_page_list(hole);
    return page;
}

/* Pages that have just left a file, and that its mappings may have again. See `retire`. */
static struct page *retired;

static struct page *reuse_or_make_page(void)
{
    while (retired) {
        struct page *page = retired;

        retired = page->next;
        page->next = NULL;
        if (page->bytes) {
            memset(page->bytes, 0, PAGE);
            return page;
        }
        posix_free_page_list(page);
    }
    return posix_new_page_list(1, true);
}

/*
 * Frees the pages that have left that range. A writable mapping needs others in their place. If
 * there is no room for those, no mapping shows the old ones any more, and they serve.
 */
static void retire(struct inode *file, uint64_t first, uint64_t end, struct page *gone)
{
    const long status = tell_mappings(file, first, end, file->size);

    retired = gone;
    if (status < 0)
        tell_mappings(file, first, end, file->size);
    posix_free_page_list(retired);
    retired = NULL;
}

/* NULL without room. */
static char *own_bytes(struct inode *file, uint64_t index)
{
    struct page *page = page_at(file, index);

    if (!page || !page->bytes) {
        struct page *fresh = reuse_or_make_page();

        if (!fresh)
            return NULL;
        page = back(file, index, &fresh);
        if (tell_mappings(file, index, index + 1, file->size) < 0)
            return NULL;
    }
    page->is_unwritten = false;
    return page->bytes;
}

long posix_read_content(struct inode *file, int64_t offset, struct transfer *into)
{
    long done = 0;

    while (into->left && offset + done < file->size) {
        const uint64_t at = offset + done, index = at / PAGE, within = at % PAGE;
        const struct page *page = page_at(file, index);
        uint64_t step = least(least(into->left, file->size - at), PAGE - within);
        long status;

        if (page && page->bytes) {
            status = posix_give(into, page->bytes + within, step);
        } else if (!page && at < file->content.image_bytes) {
            step = least(step, file->content.image_bytes - at);
            status = posix_give(into, file->content.image + at, step);
        } else {
            status = posix_give_zeros(into, step);
        }
        if (status < 0)
            return done ? done : status;
        done += step;
        if (into->left)
            posix_give_way();
    }
    return done;
}

/* A mapping or a failed write may have left something after the file's end. */
static void clear_tail(struct inode *file)
{
    const uint64_t within = file->size % PAGE;
    const struct page *page = within ? page_at(file, file->size / PAGE) : NULL;

    if (page && page->bytes)
        memset(page->bytes + within, 0, PAGE - within);
}

static void shrink(struct inode *file, uint64_t size)
{
    const uint64_t before = file->size;
    struct page *gone = detach(file, pages_for(size), NO_INDEX);

    if (size < file->content.image_bytes) {
        file->content.image_bytes = size;
        file->content.image_is_padded = false;
    }
    file->size = size;
    clear_tail(file);
    tell_mappings(file, size / PAGE, NO_INDEX, before);
    posix_free_page_list(gone);
}

static long grow(struct inode *file, int64_t size)
{
    const uint64_t before = file->size;

    file->size = size;
    if (tell_mappings(file, pages_for(before), NO_INDEX, size) == 0)
        return 0;
    shrink(file, before);
    return -ENOSPC;
}

long posix_resize(struct inode *file, int64_t size)
{
    if (size > file->size) {
        clear_tail(file);
        return grow(file, size);
    }
    const uint64_t before = file->size;

    file->size = size;
    tell_mappings(file, pages_for(size), NO_INDEX, before);
    drop_gently(file, pages_for(size), NO_INDEX);
    shrink(file, size);
    return 0;
}

long posix_write_content(struct inode *file, int64_t offset, struct transfer *from)
{
    long done = 0;

    if (offset > file->size)
        clear_tail(file);
    while (from->left && offset + done < INT64_MAX) {
        const uint64_t at = offset + done, within = at % PAGE;
        const uint64_t step = least(least(from->left, INT64_MAX - at), PAGE - within);
        char *bytes = own_bytes(file, at / PAGE);
        long status = bytes ? posix_take(from, bytes + within, step) : -ENOSPC;

        if (status == 0 && at + step > (uint64_t)file->size)
            status = grow(file, at + step);
        else if (status == -EFAULT && at / PAGE >= pages_for(file->size))
            posix_free_page_list(detach(file, at / PAGE, at / PAGE + 1));
        if (status < 0)
            return done ? done : status;
        done += step;
        if (from->left)
            posix_give_way();
    }
    return done;
}

long posix_allocate_range(struct inode *file, int64_t start, int64_t end)
{
    const uint64_t first = start / PAGE, last = pages_for(end);
    const struct room room = posix_room();
    uint64_t missing = 0;

    if (last - first > room.total / PAGE)
        return -ENOSPC;
    for (uint64_t index = first; index < last; index++) {
        missing += !has_own_bytes(file, index);
        posix_give_way();
    }
    if (!missing)
        return 0;
    struct page *fresh = missing <= room.left / PAGE ? posix_new_page_list(missing, true) : NULL;

    if (!fresh)
        return -ENOSPC;
    for (uint64_t index = first; index < last; index++) {
        if (!has_own_bytes(file, index))
            back(file, index, &fresh);
        if (!file->content.mappings.first)
            posix_give_way();
    }
    posix_free_page_list(fresh); /* a mapping has made those meanwhile */
    return tell_mappings(file, first, last, file->size);
}

/* Whether that page reads as anything but a hole. */
static bool has_data(const struct inode *file, uint64_t index)
{
    const struct page *page = page_at(file, index);

    return page ? page->bytes && !page->is_unwritten : in_image(file, index) != 0;
}

/* For a range within one page, which is the file's own if it has data. */
static void clear_part(struct inode *file, uint64_t start, uint64_t end)
{
    if (start < end && has_data(file, start / PAGE))
        memset(page_at(file, start / PAGE)->bytes + start % PAGE, 0, end - start);
}

static bool own_edge(struct inode *file, uint64_t edge)
{
    return edge % PAGE == 0 || !has_data(file, edge / PAGE) || own_bytes(file, edge / PAGE);
}

long posix_punch_hole(struct inode *file, int64_t start, int64_t end)
{
    const uint64_t first = pages_for(start), last = end / PAGE;
    const uint64_t image_end = least(last, pages_for(file->content.image_bytes));
    struct page *holes = NULL;

    if (!own_edge(file, start) || !own_edge(file, end) ||
        (first < image_end && !(holes = posix_new_page_list(image_end - first, false))))
        return -ENOSPC;
    drop_gently(file, first < image_end ? image_end : first, last);
    struct page *gone = detach(file, first, last);

    for (uint64_t index = first; holes; index++)
        attach(file, index, &holes);
    clear_part(file, start, least(end, first * PAGE));
    if (first <= last)
        clear_part(file, last * PAGE, end);
    retire(file, first, last, gone);
    return 0;
}

int64_t posix_seek_content(const struct inode *file, int64_t offset, bool wants_data)
{
    const uint64_t image_end = pages_for(file->content.image_bytes), end = pages_for(file->size);
    uint64_t index = offset / PAGE;

    while (index < end && has_data(file, index) != wants_data) {
        const struct page *page = page_from(file, index);
        const uint64_t next = page ? page->index.number : end;

        index = next == index ? index + 1 : index < image_end ? least(next, image_end) : next;
    }
    return index == offset / PAGE ? offset : (int64_t)least(index * PAGE, file->size);
}

int64_t posix_count_pages(const struct inode *file)
{
    return file->content.extra_pages + pages_for(file->content.image_bytes);
}

void posix_free_content(struct inode *file)
{
    posix_abandon_pages(file->content.pages);
}

long posix_pages_find(struct inode *file, uint64_t index, bool to_write, const void **found)
{
    if (index >= pages_for(file->size))
        return -ENXIO;
    const struct page *page = page_at(file, index);

    if (to_write) {
        if (posix_keep(file) < 0)
            return -ENOSPC;
        posix_note_modification(file);
    } else if (page || !in_image(file, index)) {
        *found = page ? page->bytes : NULL;
        return 0;
    } else if (file->content.image_is_padded || in_image(file, index) == PAGE) {
        *found = file->content.image + index * PAGE;
        return 0;
    }
    *found = own_bytes(file, index);
    return *found ? 0 : -ENOSPC;
}
