#include "console.h"

#include <errno.h>
#include <interfaces/system.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <termios.h>

#include "lib/linux/instance.h"
#include "lib/linux/terminals.h"
#include "lib/posix/core/process.h"
#include "trace/lines.h"

enum {
    /* Of a program's write, between two chances for other tasks. */
    PIECE_BYTES = 1024,
};

void console_print(const char *text, size_t bytes)
{
    for (size_t step; bytes > 0; text += step, bytes -= step) {
        uint64_t words[SYSTEM_WRITE_BYTES / sizeof(uint64_t)] = {0};

        step = MIN(bytes, sizeof words);
        memcpy(words, text, step);
        system_write(step | (step == bytes ? SYSTEM_WRITE_LAST : 0), words[0], words[1], words[2]);
    }
}

long posix_write_console(const struct iovec *parts, int count)
{
    struct transfer from;
    long status = posix_transfer_of_parts(&from, parts, count), done = 0;

    while (status == 0 && from.left) {
        char piece[PIECE_BYTES];
        const size_t step = MIN(from.left, sizeof piece);

        if ((status = posix_take(&from, piece, step)) < 0)
            break;
        trace_break_line();
        console_print(piece, step);
        done += (long)step;
        if (from.left)
            posix_give_way();
    }
    return done ? done : status;
}

/* Programs print each line at once only to what passes for a terminal. Its modes are fixed. */
long posix_control_console(struct description *self, unsigned request, void *callers)
{
    static const struct terminal_modes fixed = {.output = OPOST | ONLCR, .control = B38400 | CS8};
    struct terminal_modes wanted;

    if ((self->flags & (O_WRONLY | O_RDWR)) == O_RDONLY)
        return -ENOTTY;
    switch (request) {
    case TIOCGWINSZ:
        return posix_copy_out(callers, &(struct winsize){0}, sizeof(struct winsize));
    case TCGETS:
        return posix_copy_out(callers, &fixed, sizeof fixed);
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
        if (posix_copy_in(&wanted, callers, sizeof wanted) < 0)
            return -EFAULT;
        return memcmp(&wanted, &fixed, sizeof fixed) == 0 ? 0 : -EPERM;
    default:
        return -ENOTTY;
    }
}

void host_report(const char *line, size_t bytes)
{
    /* In one write, or another component's line could come between its parts. */
    char text[PIECE_BYTES];
    const int length = snprintf(text, sizeof text, "linux: %.*s\n", (int)bytes, line);

    trace_break_line();
    console_print(text, MIN((size_t)length, sizeof text - 1));
}
