/* splice, tee and vmsplice. Only Linux instances link them. They copy, where Linux shares pages. */
#include <string.h>
#include <sys/param.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/waits.h"
#include "pipe_pages.h"

enum {
    KNOWN_FLAGS = SPLICE_F_MOVE | SPLICE_F_NONBLOCK | SPLICE_F_MORE | SPLICE_F_GIFT,
    STEP_BYTES = 16 * POSIX_PAGE_BYTES, /* enough for any UDP datagram */
};

struct splice {
    struct description *from, *to;
    int64_t *callers_from_position, *callers_to_position;
    size_t bytes;
    unsigned flags;
};

static struct pipe *pipe_of(struct description *description)
{
    if (description->kind != &posix_pipe_kind)
        return NULL;
    note_demand(description);
    return end_of(description)->pipe;
}

/* As on Linux, O_NONBLOCK on either pipe counts for both. */
static uint64_t patience_of(const struct splice *splice)
{
    const int flags = (pipe_of(splice->from) ? splice->from->flags : 0) |
                      (pipe_of(splice->to) ? splice->to->flags : 0);

    return splice->flags & SPLICE_F_NONBLOCK || flags & O_NONBLOCK ? 0 : POSIX_FOREVER;
}

/* Returns 1 once whichever are pipes have data and room, 0 at the end of the data, or an error. */
static long await_pipes(const struct splice *splice)
{
    const struct pipe *source = pipe_of(splice->from), *sink = pipe_of(splice->to);
    long status = 0;

    while (status == 0) {
        if (source && !source->first && (source->writers || source->pages)) {
            status = posix_await(splice->from, POLLIN, patience_of(splice));
        } else if (sink && !sink->readers) {
            posix_signal_broken_pipe();
            status = -EPIPE;
        } else if (source && !source->first) {
            return 0;
        } else if (sink && is_full(sink)) {
            status = posix_await(splice->to, POLLOUT, patience_of(splice));
        } else {
            return 1;
        }
    }
    return status;
}

static void append(struct pipe *pipe, struct page *page)
{
    page->next = NULL;
    *(pipe->first ? &pipe->last->next : &pipe->first) = page;
    pipe->last = page;
    pipe->pages++;
}

static struct page *free_page(struct page *page)
{
    struct page *next = page->next;

    posix_free(page);
    return next;
}

/* Drops so many bytes from a list of the pipe's pages, and returns the rest of it. */
static struct page *consume(struct pipe *pipe, struct page *list, size_t bytes)
{
    for (; list && bytes >= list->end - list->start; list = free_page(list)) {
        bytes -= list->end - list->start;
        pipe->pages--;
    }
    if (list)
        list->start += bytes;
    return list;
}

static long copy_between_pipes(const struct splice *splice, bool consumes)
{
    struct pipe *source = pipe_of(splice->from), *sink = pipe_of(splice->to);
    long status = source == sink ? -EINVAL : await_pipes(splice);
    size_t done = 0;

    if (status <= 0)
        return status;
    for (const struct page *each = source->first; each && done < splice->bytes && !is_full(sink);
         each = each->next) {
        struct page *copy = posix_allocate(sizeof *copy);

        if (!copy)
            break;
        copy->end = MIN(each->end - each->start, splice->bytes - done);
        memcpy(copy->bytes, each->bytes + each->start, copy->end);
        append(sink, copy);
        done += copy->end;
    }
    if (!done)
        return -ENOMEM;
    if (consumes) {
        source->first = consume(source, source->first, done);
        posix_tell_pipe(source, POLLOUT);
    }
    posix_tell_pipe(sink, POLLIN);
    return (long)done;
}

/* The write may wait. So its pages are out of other readers' reach meanwhile, but keep their room.
 */
static long empty_pipe(const struct splice *splice, char *buffer, size_t room, int64_t *position)
{
    struct pipe *pipe = pipe_of(splice->from);
    struct page *taken = pipe->first, *last = NULL;
    size_t bytes = 0;

    for (; pipe->first && bytes < room; pipe->first = last->next) {
        last = pipe->first;
        const size_t step = MIN(last->end - last->start, room - bytes);

        memcpy(buffer + bytes, last->bytes + last->start, step);
        bytes += step;
    }
    if (!last)
        return 0;
    last->next = NULL;
    struct transfer transfer = posix_own_transfer(buffer, bytes);
    const long written = splice->to->kind->write(splice->to, &transfer, position);

    if ((taken = consume(pipe, taken, written > 0 ? written : 0))) {
        pipe->last = pipe->first ? pipe->last : last;
        last->next = pipe->first;
        pipe->first = taken;
    }
    if (pipe->first || !pipe->writers)
        posix_tell_pipe(pipe, pipe->first ? POLLIN : POLLHUP);
    if (written > 0)
        posix_tell_pipe(pipe, POLLOUT);
    return written;
}

/* The pages come first, since a socket cannot take back what has been read. */
static long fill_pipe(const struct splice *splice, char *buffer, size_t room, int64_t *position)
{
    struct pipe *pipe = pipe_of(splice->to);
    struct page *pages = NULL;
    size_t count = 0;

    for (struct page *page;
         count * POSIX_PAGE_BYTES < room && pipe->pages + count < pipe->most_pages &&
         (page = posix_allocate(sizeof *page));
         count++) {
        page->next = pages;
        pages = page;
    }
    struct transfer transfer = posix_own_transfer(buffer, MIN(room, count * POSIX_PAGE_BYTES));
    const long bytes =
        pages ? splice->from->kind->read(splice->from, &transfer, position) : -ENOMEM;

    for (long done = 0; pages && done < bytes; done += POSIX_PAGE_BYTES) {
        struct page *page = pages;

        pages = page->next;
        page->end = MIN(bytes - done, POSIX_PAGE_BYTES);
        memcpy(page->bytes, buffer + done, page->end);
        append(pipe, page);
    }
    while (pages)
        pages = free_page(pages);
    if (bytes > 0)
        posix_tell_pipe(pipe, POLLIN);
    return bytes;
}

static long move_through_buffer(const struct splice *splice, int64_t *position)
{
    const size_t room = MIN(splice->bytes, STEP_BYTES);
    long status = await_pipes(splice);

    if (status <= 0)
        return status;
    char *buffer = posix_allocate(room);

    if (!buffer)
        return -ENOMEM;
    status = (pipe_of(splice->to) ? fill_pipe : empty_pipe)(splice, buffer, room, position);
    posix_free(buffer);
    return status;
}

static long splice_with_other(const struct splice *splice)
{
    const bool fills = pipe_of(splice->to);
    struct description *other = fills ? splice->from : splice->to;
    int64_t *callers = fills ? splice->callers_from_position : splice->callers_to_position;
    int64_t position = other->position;
    struct stat status;

    if (callers && posix_copy_in(&position, callers, sizeof position) < 0)
        return -EFAULT;
    posix_describe(other, &status);
    if (!(fills ? other->kind->read : other->kind->write) || other->kind->is_anonymous ||
        S_ISDIR(status.st_mode) || (callers && !other->kind->seek) ||
        (!fills && other->flags & O_APPEND) || position < 0 ||
        splice->bytes > (uint64_t)(INT64_MAX - position))
        return -EINVAL;
    const long moved = move_through_buffer(splice, callers ? &position : &other->position);

    return callers && posix_copy_out(callers, &position, sizeof position) < 0 ? -EFAULT : moved;
}

static long splice_open(const struct splice *splice, bool consumes)
{
    const struct pipe *source = pipe_of(splice->from), *sink = pipe_of(splice->to);

    if ((source && splice->callers_from_position) || (sink && splice->callers_to_position))
        return -ESPIPE;
    if (!reads(splice->from->flags) || !writes(splice->to->flags))
        return -EBADF;
    if (source && sink)
        return copy_between_pipes(splice, consumes);
    return consumes && (source || sink) ? splice_with_other(splice) : -EINVAL;
}

static long splice_to(struct splice *splice, int to, bool consumes)
{
    return POSIX_WITH(splice->to = posix_get(to), splice_open(splice, consumes));
}

static long splice_between(int from, int to, struct splice *splice, bool consumes)
{
    if (splice->bytes == 0)
        return 0;
    if (splice->flags & ~KNOWN_FLAGS)
        return -EINVAL;
    return POSIX_WITH(splice->from = posix_get(from), splice_to(splice, to, consumes));
}

/* Unlike a write, it waits only until some of it fits. */
static long splice_memory(struct description *end, const struct iovec *callers, size_t count,
                          unsigned flags)
{
    const struct pipe *pipe = pipe_of(end);
    const uint64_t deadline = flags & SPLICE_F_NONBLOCK ? 0 : POSIX_FOREVER;
    const bool fills = writes(end->flags);
    struct transfer transfer;
    long status = posix_transfer_of_parts(&transfer, callers, count);

    if (status < 0 || transfer.left == 0)
        return status;
    if (!pipe)
        return -EBADF;
    while (status == 0 && (fills ? pipe->readers && is_full(pipe) : pipe->writers && !pipe->first))
        status = posix_await(end, fills ? POLLOUT : POLLIN, deadline);
    if (status < 0)
        return status;
    if (fills && !is_full(pipe))
        transfer.left =
            MIN(transfer.left, (size_t)(pipe->most_pages - pipe->pages) * POSIX_PAGE_BYTES);
    return (fills ? end->kind->write : end->kind->read)(end, &transfer, NULL);
}

POSIX_CALL(splice, splice_between((int)a, (int)c,
                                  &(struct splice){.callers_from_position = (int64_t *)b,
                                                   .callers_to_position = (int64_t *)d,
                                                   .bytes = e,
                                                   .flags = f},
                                  true));
POSIX_CALL(tee, splice_between((int)a, (int)b, &(struct splice){.bytes = c, .flags = d}, false));
POSIX_CALL(vmsplice, (unsigned)d & ~KNOWN_FLAGS
                         ? -EINVAL
                         : POSIX_WITH(posix_get((int)a), splice_memory(it, (void *)b, c, d)));
