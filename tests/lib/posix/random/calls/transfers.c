/* Reading, writing and seeking. */
#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include "addresses.h"
#include "steps.h"

long some_length(int descriptor)
{
    if (kind_of(descriptor) & (COUNTERS | TIMERS))
        return PICK(8, 8, 8, 8, 8, 7, 0);
    /* Linux's versions differ on whether an empty record counts as unread at a close. */
    if (kind_of(descriptor) == UNIX_SOCKETS && socket_option(descriptor, SO_TYPE) == SOCK_SEQPACKET)
        return 1 + below(40);
    /* How much a socket holds is free, so none comes near that. */
    if (kind_of(descriptor) & SOCKETS || !one_in(3))
        return PICK(0, 1, 5, below(30), below(30), below(300));
    return PICK(PAGE - 1, PAGE, PAGE + 1, below(3 * PAGE), below(BUFFER_BYTES));
}

long some_offset(void)
{
    long far = PICK(1L << 21, 1L << 30, 1L << 32, 1L << 40) - below(3);

    return RARELY(-2, one_in(12) ? far : PICK(0, below(40), below(4) * PAGE, below(5 * PAGE)));
}

static const void *something_for(int descriptor)
{
    static const uint64_t counts[] = {0, 1, 1, 2, 7, UINT64_MAX - 2, UINT64_MAX - 1, UINT64_MAX};

    if (kind_of(descriptor) == COUNTERS)
        return &counts[below(COUNT_OF(counts))];
    return some_bytes();
}

/* What a call has done by the time that it meets a bad pointer is free, but for a pipe. */
static bool tries_null(int descriptor)
{
    return kind_of(descriptor) == PIPES && one_in(40);
}

static void read_some(void)
{
    int descriptor = some(ANY & ~SETS);
    long length = some_length(descriptor);

    if (one_in(kind_of(descriptor) == FILES ? 2 : 30))
        note_bytes("data", room, CALL(pread64, descriptor, room, length, some_offset()));
    else if (tries_null(descriptor))
        CALL(read, descriptor, NULL, length);
    else
        note_bytes("data", room, CALL(read, descriptor, room, length));
}

static void write_some(void)
{
    int descriptor = some(ANY & ~(SETS | TIMERS));
    long length = some_length(descriptor);

    if (one_in(kind_of(descriptor) == FILES ? 2 : 30))
        CALL(pwrite64, descriptor, something_for(descriptor), length, some_offset());
    else if (CALL(write, descriptor, something_for(descriptor), length) > 0 &&
             kind_of(descriptor) == COUNTERS)
        add_news(descriptor, POLLIN);
}

static void move_parts(void)
{
    int descriptor = some(ANY & ~(SETS | TIMERS | COUNTERS));
    bool writes = one_in(2);
    uint8_t *bytes = writes ? some_bytes() : room;
    /* Which of two errors a call gives is free. */
    bool is_bad = one_in(20) && (QUIETLY(fcntl, descriptor, F_GETFL) & 3) == O_RDWR;
    long length = some_length(descriptor), cut = below(length + 1);
    long count = is_bad ? PICK(3, 1025) : below(4);
    struct iovec parts[] = {{bytes, cut}, {NULL, 0}, {bytes + cut, is_bad ? -1 : length - cut}};
    long offset = one_in(2) ? -1 : some_offset(), moved;

    /* Whether these take parts one by one depends on Linux's version. */
    if (kind_of(descriptor) & (TIMERS | COUNTERS))
        return;
    note("length", length);
    note("cut", cut);
    if (!one_in(kind_of(descriptor) == FILES ? 2 : 10))
        moved =
            writes ? CALL(writev, descriptor, parts, count) : CALL(readv, descriptor, parts, count);
    else if (one_in(2))
        moved = writes ? CALL(pwritev, descriptor, parts, count, offset)
                       : CALL(preadv, descriptor, parts, count, offset);
    else
        moved = writes ? CALL(pwritev2, descriptor, parts, count, offset)
                       : CALL(preadv2, descriptor, parts, count, offset);
    if (!writes)
        note_bytes("data", room, moved);
}

/* Whether a page that was only allocated or mapped is a hole is free. */
bool seeks_holes(void)
{
    return topic_kinds == FILES && seed % 2;
}

static void seek(void)
{
    int descriptor = some(ANY);

    /* A folder's positions are its file system's own business. */
    if (kind_of(descriptor) != FOLDERS)
        CALL(lseek, descriptor, one_in(4) ? -below(50) : some_offset(),
             RARELY(5, seeks_holes() ? below(SEEK_HOLE + 1) : below(SEEK_END + 1)));
}

const struct action transfer_steps[] = {
    {read_some, 12}, {write_some, 14}, {move_parts, 5}, {seek, 3}, {0},
};
