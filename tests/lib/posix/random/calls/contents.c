/* What a file holds: its length, holes, copies and locks. */
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "addresses.h"
#include "steps.h"

void open_file(void)
{
    long flags =
        PICK(O_RDWR, O_RDWR, O_RDWR, O_RDONLY, O_WRONLY) | MAYBE(10, O_TRUNC) | MAYBE(8, O_APPEND);

    /* On Linux those lie in another file system, so a seed has either them or others. */
    if (topic_kinds == FILES && seed % 5 == 0)
        adopt(CALL(memfd_create, "name",
                   RARELY(0x80, MAYBE(2, MFD_CLOEXEC) | MAYBE(2, MFD_ALLOW_SEALING))),
              FILES);
    else if (topic_kinds == FILES)
        adopt(CALL(open, some_path(), flags | O_CREAT, 0644), FILES);
    else
        adopt(CALL(open, "plain", flags | O_CREAT, 0644), FILES);
}

static void unlink_file(void)
{
    CALL(unlink, topic_kinds == FILES ? some_path() : "plain");
}

static void seal(void)
{
    int file = only(FILES);
    long seal = PICK(F_SEAL_SEAL, F_SEAL_SHRINK, F_SEAL_GROW, F_SEAL_WRITE, 0x100);
    struct stat status = {0};

    /* Whether a write that would grow it is cut short or refused depends on Linux's version. */
    if (seal == F_SEAL_GROW && QUIETLY(fstat, file, &status) == 0 && status.st_size > 0)
        return;
    CALL(fcntl, file, F_ADD_SEALS, seal);
    CALL(fcntl, file, F_GET_SEALS);
}

static void age_file(void)
{
    /* It is free when a store to a mapping counts as a change, and whether a sealed write does. */
    if (topic_kinds & FOLDERS || (topic_kinds == FILES && seed % 5 != 0))
        CALL(utimensat, only(FILES), NULL, ((struct timespec[]){{1, 0}, {2, 0}}));
}

static void change_length(void)
{
    CALL(ftruncate, some(FILES), some_offset());
}

static void allocate(void)
{
    long mode = PICK(0, FALLOC_FL_KEEP_SIZE, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                     FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE);

    if (seeks_holes())
        mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
    CALL(fallocate, some(FILES), RARELY(FALLOC_FL_PUNCH_HOLE, mode), some_offset(),
         PICK(0, 1, 30, PAGE, 2 * PAGE, below(3 * PAGE)));
}

static void synchronize(void)
{
    int file = some(FILES);

    if (one_in(2))
        CALL(fsync, file);
    else if (one_in(2))
        CALL(fdatasync, file);
    else if (one_in(2))
        CALL(syncfs, only(FILES));
    else
        CALL(fadvise64, file, 0, RARELY(-1, PAGE), RARELY(9, below(6)));
}

/* Linux lends a pipe or a socket the file's pages, which later writes would change. */
static void send_file(void)
{
    int to = some(FILES), from = some(FILES);
    int64_t position = some_offset();
    struct stat one = {0}, other = {0};

    QUIETLY(fstat, to, &one);
    QUIETLY(fstat, from, &other);
    if (kind_of(to) & ~FILES || kind_of(from) & ~FILES ||
        (one.st_ino && one.st_ino == other.st_ino))
        return;
    note("position", position);
    CALL(sendfile, to, from, one_in(2) ? &position : NULL, some_length(to));
    note("position", position);
}

static void send_unchanging_file(void)
{
    int to = only(SOCKETS);
    long file = QUIETLY(memfd_create, "sent");

    if (to >= 0 && socket_option(to, SO_TYPE) == SOCK_STREAM &&
        QUIETLY(poll, (&(struct pollfd){to, 0, 0}), 1, 0) == 0) {
        QUIETLY(write, file, some_bytes(), 300);
        CALL(sendfile, to, file, &(int64_t){below(400)}, 1 + below(200));
    }
    QUIETLY(close, file);
}

static void describe_file_system(void)
{
    struct statfs system = {0};

    if (one_in(2) ? CALL(statfs, some_path(), &system)
                  : CALL(fstatfs, only(FILES | FOLDERS), &system))
        return;
    note("type", system.f_type);
    note("block", system.f_bsize);
    note("longest name", system.f_namelen);
}

static void copy_range(void)
{
    int64_t from = some_offset(), to = some_offset();

    note("from", from);
    note("to", to);
    CALL(copy_file_range, some(FILES), one_in(2) ? &from : NULL, some(FILES),
         one_in(2) ? &to : NULL, PICK(0, 10, 100, PAGE, 3 * PAGE), RARELY(1, 0));
    note("from", from);
    note("to", to);
}

/* Janus locks no pipe or socket. */
static void lock_file(void)
{
    CALL(flock, only(FILES | FOLDERS), RARELY(0, PICK(LOCK_SH, LOCK_EX, LOCK_UN)) | LOCK_NB);
}

static struct flock some_range(void)
{
    struct flock range = {
        .l_type = RARELY(9, PICK(F_RDLCK, F_WRLCK, F_WRLCK, F_UNLCK)),
        .l_whence = one_in(8) ? PICK(SEEK_CUR, SEEK_END, 3) : SEEK_SET,
        .l_start = RARELY(PICK(-1, INT64_MAX), below(12)),
        .l_len = PICK(0, 1, 2, 5, -2),
    };

    if (range.l_type > F_UNLCK) /* which of two errors a call gives is free */
        range.l_start = 0;
    note("type", range.l_type);
    note("whence", range.l_whence);
    note("start", range.l_start);
    note("length", range.l_len);
    return range;
}

/* The process's locks conflict with those of open file descriptions. */
static void lock_range(void)
{
    struct flock range = some_range();

    CALL(fcntl, only(FILES), PICK(F_SETLK, F_OFD_SETLK), RARELY(NULL, &range));
}

/* Which of several conflicts is told is free. A write lock on one byte is the only one. */
static void find_lock(void)
{
    struct flock range = some_range();
    bool is_one_byte = one_in(2) || range.l_len == 1;

    if (range.l_type == F_UNLCK) /* Linux 6.5 gave it a meaning */
        range.l_type = F_WRLCK;
    if (is_one_byte)
        range.l_len = 1;
    if (CALL(fcntl, only(FILES), PICK(F_GETLK, F_OFD_GETLK), &range) != 0)
        return;
    note("is free", range.l_type == F_UNLCK);
    if (is_one_byte && range.l_type == F_WRLCK) {
        note("start", range.l_start);
        note("length", range.l_len);
        note("has process", range.l_pid > 0);
    }
}

const struct action content_steps[] = {
    {open_file, 10},
    {unlink_file, 1},
    {age_file, 2},
    {change_length, 5},
    {allocate, 4},
    {synchronize, 1},
    {send_file, 3},
    {copy_range, 3},
    {lock_file, 4},
    {lock_range, 8},
    {find_lock, 6},
    {send_unchanging_file, 2},
    {describe_file_system, 1},
    {0},
};

const struct action seal_steps[] = {{seal, 2}, {0}};
