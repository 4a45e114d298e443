/* The console, and the descriptors of a program without lib/posix: 0 is at its end, 1 and 2 print.
 */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/libc/life.h"
#include "lib/libc/linux.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/signals/holds.h"

/* Keeps the several calls of one write together. */
static struct janus_lock console_lock;

static atomic_uint closed; /* a bit for each descriptor */

static bool is_open(int descriptor)
{
    return descriptor >= STDIN_FILENO && descriptor <= STDERR_FILENO && !(closed >> descriptor & 1);
}

struct chunk {
    uint64_t words[SYSTEM_WRITE_BYTES / sizeof(uint64_t)];
    uint32_t count;
};

static void send(struct chunk *chunk, uint32_t flags)
{
    system_write(chunk->count | flags, chunk->words[0], chunk->words[1], chunk->words[2]);
    *chunk = (struct chunk){0};
}

/* A full chunk is sent only once more follows, so that the last one can be marked as such. */
static void append(struct chunk *chunk, const char *bytes, size_t length)
{
    while (length > 0) {
        if (chunk->count == SYSTEM_WRITE_BYTES)
            send(chunk, 0);
        size_t room = SYSTEM_WRITE_BYTES - chunk->count;
        size_t step = length < room ? length : room;

        memcpy((char *)chunk->words + chunk->count, bytes, step);
        chunk->count += step;
        bytes += step;
        length -= step;
    }
}

long janus_write_console(const struct iovec *parts, int count)
{
    struct chunk chunk = {0};
    size_t total = 0;

    if (count < 0 || count > IOV_MAX)
        return -EINVAL;
    for (int i = 0; i < count; i++) {
        if (parts[i].iov_len > SSIZE_MAX - total)
            return -EINVAL;
        total += parts[i].iov_len;
    }
    if (total == 0)
        return 0;

    janus_lock(&console_lock);
    for (int i = 0; i < count; i++)
        append(&chunk, parts[i].iov_base, parts[i].iov_len);
    send(&chunk, SYSTEM_WRITE_LAST);
    janus_unlock(&console_lock);
    return (long)total;
}

long janus_linux_writev(int descriptor, const struct iovec *parts, int count)
{
    return descriptor != STDIN_FILENO && is_open(descriptor) ? janus_write_console(parts, count)
                                                             : -EBADF;
}

long janus_linux_close(int descriptor)
{
    if (!is_open(descriptor) || atomic_fetch_or(&closed, 1U << descriptor) >> descriptor & 1)
        return -EBADF;
    return 0;
}

long janus_linux_read(int descriptor)
{
    return descriptor == STDIN_FILENO && is_open(descriptor) ? 0 : -EBADF;
}

long janus_linux_if_console(int descriptor, long result)
{
    return is_open(descriptor) ? result : -EBADF;
}

/* musl buffers stdout by lines only if it has a window size. Zeros say that it is unknown. */
long janus_linux_ioctl(int descriptor, unsigned request, void *argument)
{
    long status = janus_linux_if_console(descriptor, request == TIOCGWINSZ ? 0 : -ENOTTY);

    if (status == 0)
        *(struct winsize *)argument = (struct winsize){0};
    return status;
}

long janus_linux_fstat(int descriptor, struct stat *status)
{
    long result = janus_linux_if_console(descriptor, 0);

    if (result == 0)
        *status = (struct stat){.st_mode = S_IFCHR | 0600, .st_nlink = 1, .st_blksize = BUFSIZ};
    return result;
}

void janus_flush_if_safe(void)
{
    if (stdout->wpos != stdout->wbase && ftrylockfile(stdout) == 0) {
        (void)fflush(stdout);
        funlockfile(stdout);
    }
}

_Noreturn void janus_fail(const char *reason)
{
    janus_hold_signals();
    janus_flush_if_safe();
    if (reason) {
        struct iovec line[] = {{"libc: ", 6}, {(char *)reason, strlen(reason)}, {"\n", 1}};

        janus_write_console(line, 3);
    }
    janus_abort();
}
