/* syslog prints on the console. musl's would look for a daemon, and drop the message. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <syslog.h>

#include "lib/libc/linux.h"
#include "lib/libc/signals/holds.h"

enum {
    MAX_MESSAGE_BYTES = 1024, /* as in musl */
};

static const char *_Atomic identity; /* the caller keeps it, as with glibc */
static atomic_int wanted = 0xff;

weak void openlog(const char *name, int options, int facility)
{
    (void)options, (void)facility;
    identity = name;
}

weak void closelog(void)
{
    identity = NULL;
}

weak int setlogmask(int mask)
{
    return mask ? atomic_exchange(&wanted, mask) : wanted;
}

weak void vsyslog(int priority, const char *format, va_list arguments)
{
    const char *name = identity;
    char text[MAX_MESSAGE_BYTES];
    int error = errno;

    if (!(wanted & LOG_MASK(priority & LOG_PRIMASK)) ||
        vsnprintf(text, sizeof text, format, arguments) < 0)
        return;
    size_t length = strlen(text);
    struct iovec line[] = {
        {(char *)name, name ? strlen(name) : 0},
        {": ", name ? 2 : 0},
        {text, length},
        {"\n", !length || text[length - 1] != '\n'},
    };

    janus_hold_signals();
    janus_write_console(line, sizeof line / sizeof *line);
    janus_release_signals();
    errno = error;
}

weak void syslog(int priority, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsyslog(priority, format, arguments);
    va_end(arguments);
}
