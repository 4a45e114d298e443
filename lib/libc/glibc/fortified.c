/*
 * What glibc's headers turn calls into under _FORTIFY_SOURCE, with which distributions build their
 * archives. `room` is the size of the destination, as far as the compiler knew it. They are weak,
 * so that a program can have some of its own.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <syslog.h>
#include <unistd.h>

#include "lib/libc/life.h"

static size_t within(size_t room, size_t needed)
{
    if (needed > room)
        janus_fail("a buffer would overflow");
    return needed;
}

weak void *__memcpy_chk(void *to, const void *from, size_t bytes, size_t room)
{
    return memcpy(to, from, within(room, bytes));
}

weak void *__mempcpy_chk(void *to, const void *from, size_t bytes, size_t room)
{
    return mempcpy(to, from, within(room, bytes));
}

weak void *__memmove_chk(void *to, const void *from, size_t bytes, size_t room)
{
    return memmove(to, from, within(room, bytes));
}

weak void *__memset_chk(void *to, int byte, size_t bytes, size_t room)
{
    return memset(to, byte, within(room, bytes));
}

weak void __explicit_bzero_chk(void *to, size_t bytes, size_t room)
{
    explicit_bzero(to, within(room, bytes));
}

weak char *__stpcpy_chk(char *to, const char *from, size_t room)
{
    return (char *)__mempcpy_chk(to, from, strlen(from) + 1, room) - 1;
}

weak char *__strcpy_chk(char *to, const char *from, size_t room)
{
    return __memcpy_chk(to, from, strlen(from) + 1, room);
}

weak char *__strncpy_chk(char *to, const char *from, size_t bytes, size_t room)
{
    return strncpy(to, from, within(room, bytes));
}

weak char *__strncat_chk(char *to, const char *from, size_t most, size_t room)
{
    within(room, strnlen(to, room) + strnlen(from, most) + 1);
    return strncat(to, from, most);
}

weak char *__strcat_chk(char *to, const char *from, size_t room)
{
    return __strncat_chk(to, from, strlen(from), room);
}

weak ssize_t __read_chk(int descriptor, void *to, size_t bytes, size_t room)
{
    return read(descriptor, to, within(room, bytes));
}

weak ssize_t __pread_chk(int descriptor, void *to, size_t bytes, off_t offset, size_t room)
{
    return pread(descriptor, to, within(room, bytes), offset);
}
weak_alias(__pread_chk, __pread64_chk);

/* For a call without a mode, whose flags the compiler did not know. */
weak int __open_2(const char *path, int flags)
{
    return open(path, flags, 0);
}
weak_alias(__open_2, __open64_2);

weak int __openat_2(int folder, const char *path, int flags)
{
    return openat(folder, path, flags, 0);
}
weak_alias(__openat_2, __openat64_2);

weak ssize_t __readlink_chk(const char *path, char *to, size_t bytes, size_t room)
{
    return readlink(path, to, within(room, bytes));
}

weak char *__getcwd_chk(char *to, size_t bytes, size_t room)
{
    return getcwd(to, within(room, bytes));
}

weak ssize_t __recv_chk(int socket, void *to, size_t bytes, size_t room, int flags)
{
    return recv(socket, to, within(room, bytes), flags);
}

weak ssize_t __recvfrom_chk(int socket, void *to, size_t bytes, size_t room, int flags,
                            struct sockaddr *sender, socklen_t *sender_bytes)
{
    return recvfrom(socket, to, within(room, bytes), flags, sender, sender_bytes);
}

weak int __poll_chk(struct pollfd *entries, nfds_t count, int timeout, size_t room)
{
    return poll(entries, within(room / sizeof *entries, count), timeout);
}

weak size_t __fread_chk(void *to, size_t room, size_t size, size_t count, FILE *file)
{
    return fread(to, size, size ? within(room / size, count) : count, file);
}

weak char *__fgets_chk(char *to, size_t room, int bytes, FILE *file)
{
    within(room, bytes > 0 ? bytes : 0);
    return fgets(to, bytes, file);
}

weak char *__realpath_chk(const char *path, char *to, size_t room)
{
    within(room, PATH_MAX);
    return realpath(path, to);
}

weak long __fdelt_chk(long descriptor)
{
    return (long)(within(FD_SETSIZE - 1, descriptor) / (CHAR_BIT * sizeof(long)));
}

weak _Noreturn void __longjmp_chk(jmp_buf place, int value)
{
    longjmp(place, value);
}

/* `level` asks for checks of the format itself, which musl does not make. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

weak int __vfprintf_chk(FILE *file, int level, const char *format, va_list arguments)
{
    return vfprintf(file, format, arguments);
}

weak int __vprintf_chk(int level, const char *format, va_list arguments)
{
    return vprintf(format, arguments);
}

weak int __vasprintf_chk(char **to, int level, const char *format, va_list arguments)
{
    return vasprintf(to, format, arguments);
}

weak int __vsnprintf_chk(char *to, size_t bytes, int level, size_t room, const char *format,
                         va_list arguments)
{
    return vsnprintf(to, within(room, bytes), format, arguments);
}

weak int __vsprintf_chk(char *to, int level, size_t room, const char *format, va_list arguments)
{
    int length = vsnprintf(to, room < INT_MAX ? room : INT_MAX, format, arguments);

    within(room, length < 0 ? 0 : (size_t)length + 1);
    return length;
}

/* The body of a function whose parameters end in `format` and `...`. */
#define WITH_ARGUMENTS(call)                                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int result = (call);                                                                           \
    va_end(arguments);                                                                             \
    return result

weak int __fprintf_chk(FILE *file, int level, const char *format, ...)
{
    WITH_ARGUMENTS(vfprintf(file, format, arguments));
}

weak int __printf_chk(int level, const char *format, ...)
{
    WITH_ARGUMENTS(vprintf(format, arguments));
}

weak int __asprintf_chk(char **to, int level, const char *format, ...)
{
    WITH_ARGUMENTS(vasprintf(to, format, arguments));
}

weak int __snprintf_chk(char *to, size_t bytes, int level, size_t room, const char *format, ...)
{
    WITH_ARGUMENTS(__vsnprintf_chk(to, bytes, level, room, format, arguments));
}

weak int __sprintf_chk(char *to, int level, size_t room, const char *format, ...)
{
    WITH_ARGUMENTS(__vsprintf_chk(to, level, room, format, arguments));
}

weak int __syslog_chk(int priority, int level, const char *format, ...)
{
    WITH_ARGUMENTS((vsyslog(priority, format, arguments), 0));
}
