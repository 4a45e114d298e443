/* Reading, writing, polling and closing a terminal's master and its slaves. */
#include <signal.h>

#include "lib/linux/calls.h"
#include "lib/posix/core/times.h"
#include "lib/posix/core/waits.h"
#include "lib/posix/files/store/inode.h"
#include "terminal.h"

enum {
    STEP_BYTES = 256,
    TENTH = POSIX_SECOND / 10, /* VTIME's unit */
};

void terminal_tell_master(struct terminal *terminal, uint32_t events)
{
    if (terminal->master)
        posix_notify(terminal->master, events);
}

void terminal_tell_slaves(struct terminal *terminal, uint32_t events)
{
    for (struct list_node *each = terminal->slaves.first; each; each = each->next)
        posix_notify(&CONTAINER_OF(each, struct side, in_slaves)->description, events);
}

static size_t lesser(size_t a, size_t b)
{
    return a < b ? a : b;
}

static long give_from(struct queue *queue, struct transfer *into, uint32_t bytes)
{
    const uint32_t start = queue->taken % QUEUE_BYTES, first = lesser(bytes, QUEUE_BYTES - start);

    if (posix_give(into, queue->bytes + start, first) < 0 ||
        posix_give(into, queue->bytes, bytes - first) < 0)
        return -EFAULT;
    queue->taken += bytes;
    return bytes;
}

/* Hands `put` one byte at a time, for as long as there is room. Returns how many, or -EFAULT. */
static long feed(struct terminal *terminal, struct transfer *from,
                 bool (*has_room)(const struct terminal *), void (*put)(struct terminal *, uint8_t))
{
    long done = 0;

    while (from->left && has_room(terminal) && done < QUEUE_BYTES) {
        uint8_t bytes[STEP_BYTES];
        struct transfer ahead = *from;
        const size_t step = lesser(from->left, sizeof bytes);
        size_t used = 0;

        if (posix_take(&ahead, bytes, step) < 0)
            return done ? done : -EFAULT;
        while (used < step && has_room(terminal))
            put(terminal, bytes[used++]);
        done += (long)used;
        if (posix_skip(from, used) < 0)
            break;
    }
    return done;
}

static bool is_deserted(const struct terminal *terminal)
{
    return terminal->has_had_slave && !terminal->slaves.first;
}

static long read_master(struct description *self, struct transfer *into, int64_t *position)
{
    struct terminal *terminal = side_of(self)->terminal;
    long status = 0;

    (void)position;
    if (!into->left)
        return 0;
    while (status == 0 && !terminal->news && !queue_readable(&terminal->output))
        status = is_deserted(terminal) ? -EIO : posix_await(self, POLLIN, posix_patience(self));
    if (status < 0 || (terminal->has_packets && (status = posix_give(into, &terminal->news, 1))))
        return status;
    if (terminal->news) {
        terminal->news = 0;
        return 1;
    }
    status =
        give_from(&terminal->output, into, lesser(into->left, queue_readable(&terminal->output)));
    if (terminal_has_room_for_output(terminal))
        terminal_tell_slaves(terminal, POLLOUT);
    return status < 0 ? status : status + terminal->has_packets;
}

static long write_master(struct description *self, struct transfer *from, int64_t *position)
{
    struct terminal *terminal = side_of(self)->terminal;
    long status = 0, done = 0;

    (void)position;
    while (status >= 0 && from->left) {
        if (!terminal_has_room_for_input(terminal)) {
            status = is_deserted(terminal) && !(self->flags & O_NONBLOCK)
                         ? -EIO
                         : posix_await(self, POLLOUT, posix_patience(self));
        } else if ((status = feed(terminal, from, terminal_has_room_for_input, terminal_receive)) >
                   0) {
            done += status;
            terminal_announce_input(terminal);
            if (from->left)
                posix_give_way();
        }
    }
    return done ? done : status;
}

static uint32_t poll_master(struct description *self)
{
    const struct terminal *terminal = side_of(self)->terminal;

    return (queue_readable(&terminal->output) ? POLLIN : 0) |
           (terminal->news ? POLLIN | POLLPRI : 0) | (is_deserted(terminal) ? POLLHUP : 0) |
           (terminal_has_room_for_input(terminal) ? POLLOUT : 0);
}

/* A line, or what there is. */
static long give_input(struct terminal *terminal, struct transfer *into)
{
    struct queue *input = &terminal->input;
    const bool was_full = !terminal_has_room_for_input(terminal);
    bool ends_in_eof = false;
    const long given =
        give_from(input, into,
                  edits_lines(terminal) ? terminal_measure_line(terminal, into->left, &ends_in_eof)
                                        : lesser(into->left, queue_readable(input)));

    input->taken += given >= 0 && ends_in_eof;
    if (was_full)
        terminal_tell_master(terminal, POLLOUT);
    return given;
}

/* Returns 0 when there is something to read, and 1 after a hang-up or at the deadline. */
static long await_input(struct description *self, uint64_t deadline)
{
    const struct terminal *terminal = side_of(self)->terminal;

    while (terminal->master && !queue_readable(&terminal->input)) {
        if (deadline == 0)
            return 1;
        if (self->flags & O_NONBLOCK)
            return -EAGAIN;
        const long status = posix_await(self, POLLIN, deadline);

        if (status < 0)
            return status == -EAGAIN ? 1 : POSIX_RESTART;
    }
    return !terminal->master;
}

static long read_slave(struct description *self, struct transfer *into, int64_t *position)
{
    struct terminal *terminal = side_of(self)->terminal;
    long status = terminal_check_foreground(terminal, SIGTTIN), done = 0;
    const bool has_lines = edits_lines(terminal), was_open = terminal->master;
    const uint8_t least = has_lines ? 1 : terminal->modes.characters[VMIN];
    const uint64_t span = has_lines ? 0 : (uint64_t)terminal->modes.characters[VTIME] * TENTH;
    uint64_t deadline = least ? POSIX_FOREVER : posix_deadline_after(span);

    (void)position;
    note_demand(terminal);
    while (status >= 0 && into->left && (status = await_input(self, deadline)) == 0) {
        status = give_input(terminal, into);
        done += status > 0 ? status : 0;
        if (done >= least || edits_lines(terminal))
            break;
        if (span)
            deadline = posix_deadline_after(span);
    }
    if (done || status >= 0)
        return !done && was_open && !terminal->master ? -EIO : done;
    return status;
}

static long write_slave(struct description *self, struct transfer *from, int64_t *position)
{
    struct terminal *terminal = side_of(self)->terminal;
    long status = terminal->master ? 0 : -EIO, done = 0;

    (void)position;
    if (status == 0 && terminal->modes.local & TOSTOP)
        status = terminal_check_foreground(terminal, SIGTTOU);
    while (status >= 0 && from->left) {
        if (!terminal->master) {
            status = -EIO;
        } else if (!terminal_has_room_for_output(terminal)) {
            status = posix_await(self, POLLOUT, posix_patience(self));
        } else if ((status = feed(terminal, from, terminal_has_room_for_output, terminal_show)) >
                   0) {
            done += status;
            terminal_release_output(terminal);
        }
    }
    return done ? done : status;
}

static uint32_t poll_slave(struct description *self)
{
    const struct terminal *terminal = side_of(self)->terminal;
    const uint8_t *characters = terminal->modes.characters;
    const bool wants_several = !edits_lines(terminal) && characters[VMIN] && !characters[VTIME];

    note_demand(terminal);
    if (!terminal->master)
        return POLLIN | POLLOUT | POLLERR | POLLHUP;
    return (queue_readable(&terminal->input) >= (wants_several ? characters[VMIN] : 1) ? POLLIN
                                                                                       : 0) |
           (terminal_has_room_for_output(terminal) ? POLLOUT : 0);
}

static void describe_side(struct description *self, struct stat *status)
{
    posix_describe_inode(side_of(self)->node, status);
}

static void release_side(struct description *self)
{
    struct side *side = side_of(self);
    struct terminal *terminal = side->terminal;

    if (is_master(self)) {
        terminal->master = NULL;
        terminal_remove_name(terminal);
        terminal_hang_up_session(terminal);
        terminal_tell_slaves(terminal, POLLIN | POLLOUT | POLLERR | POLLHUP);
    }
    list_remove(&side->in_slaves);
    if (is_deserted(terminal))
        terminal_tell_master(terminal, POLLHUP);
    if (!terminal->master && !terminal->slaves.first)
        terminal_free(terminal);
    posix_put_inode(side->node);
    posix_free(side);
}

static const struct description_kind MASTER = {
    .read = read_master,
    .write = write_master,
    .poll = poll_master,
    .describe = describe_side,
    .ioctl = terminal_control,
    .release = release_side,
};

static const struct description_kind SLAVE = {
    .read = read_slave,
    .write = write_slave,
    .poll = poll_slave,
    .describe = describe_side,
    .ioctl = terminal_control,
    .release = release_side,
};

struct description *terminal_new_side(struct terminal *terminal, struct inode *node, int flags)
{
    struct side *side = posix_allocate(sizeof *side);

    if (!side)
        return NULL;
    side->description = posix_description(terminal->master ? &SLAVE : &MASTER, flags);
    side->terminal = terminal;
    side->node = posix_hold_inode(node);
    if (terminal->master) {
        list_append(&terminal->slaves, &side->in_slaves);
        terminal->has_had_slave = true;
    } else {
        terminal->master = &side->description;
    }
    return &side->description;
}

const struct terminal *terminals_of(struct description *description)
{
    return description->kind == &SLAVE ? side_of(description)->terminal : NULL;
}
