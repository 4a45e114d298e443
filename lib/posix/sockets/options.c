/* getsockopt and setsockopt, and the options that every socket has. */
#include <limits.h>
#include <string.h>
#include <sys/time.h>

#include "common.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/core/times.h"

enum {
    /* Linux's least sizes, and a greatest that suits a link with a long round trip. */
    LEAST_SEND_BUFFER = 4608,
    LEAST_RECEIVE_BUFFER = 2304,
    MOST_BUFFER = 4 << 20,
    HIGHEST_PRIORITY = 6,
    MICROSECONDS = POSIX_SECOND / POSIX_MICROSECOND,
};

static bool *switch_of(struct socket_options *options, int name)
{
    switch (name) {
    case SO_REUSEADDR:
        return &options->reuses_address;
    case SO_REUSEPORT:
        return &options->reuses_port;
    case SO_KEEPALIVE:
        return &options->keeps_alive;
    case SO_BROADCAST:
        return &options->may_broadcast;
    case SO_OOBINLINE:
        return &options->has_urgent_inline;
    case SO_DONTROUTE:
        return &options->avoids_routes;
    case SO_PASSCRED:
        return &options->passes_credentials;
    case SO_TIMESTAMP:
        return &options->wants_timestamps;
    default:
        return NULL;
    }
}

static long answer(struct option *option, const void *value, size_t bytes)
{
    memcpy(option->bytes, value, bytes);
    option->length = bytes;
    return 0;
}

static long answer_number(struct option *option, int number)
{
    return answer(option, &number, sizeof number);
}

static long answer_timeout(struct option *option, uint64_t timeout)
{
    struct timespec span = posix_timespec(timeout == POSIX_FOREVER ? 0 : timeout);

    return answer(option, &(struct timeval){span.tv_sec, span.tv_nsec / POSIX_MICROSECOND},
                  sizeof(struct timeval));
}

static long get_common(struct socket *socket, struct option *option)
{
    struct socket_options *options = &socket->options;

    if (switch_of(options, option->name))
        return answer_number(option, *switch_of(options, option->name));
    switch (option->name) {
    case SO_DOMAIN:
        return answer_number(option, socket->domain);
    case SO_TYPE:
        return answer_number(option, socket->type);
    case SO_PROTOCOL:
        return answer_number(option, socket->protocol);
    case SO_ACCEPTCONN:
        return answer_number(option, socket->is_listening);
    case SO_ERROR:
        return answer_number(option, (int)-posix_take_error(socket));
    case SO_RCVBUF:
        return answer_number(option, options->receive_buffer);
    case SO_SNDBUF:
        return answer_number(option, options->send_buffer);
    case SO_RCVLOWAT:
        return answer_number(option, options->receive_low_water);
    case SO_SNDLOWAT:
        return answer_number(option, 1);
    case SO_PRIORITY:
        return answer_number(option, options->priority);
    case SO_DEBUG:
    case SO_MARK:
    case SO_BINDTOIFINDEX:
        return answer_number(option, 0);
    case SO_BINDTODEVICE:
        return answer(option, "", 0);
    case SO_LINGER:
        return answer(option, &(struct linger){options->lingers, options->linger_seconds},
                      sizeof(struct linger));
    case SO_RCVTIMEO:
        return answer_timeout(option, options->receive_timeout);
    case SO_SNDTIMEO:
        return answer_timeout(option, options->send_timeout);
    default:
        return socket->kind->get_option(socket, option);
    }
}

static long get(struct socket *socket, int level, int name, void *callers, int *callers_length)
{
    int room;

    if (posix_copy_in(&room, callers_length, sizeof room) < 0)
        return -EFAULT;
    if (room < 0)
        return -EINVAL;
    struct option option = {.level = level, .name = name, .length = room, .bytes = {0}};
    long status = level == SOL_SOCKET ? get_common(socket, &option)
                                      : socket->kind->get_option(socket, &option);

    if (status < 0)
        return status;
    if (option.length < (unsigned)room)
        room = (int)option.length;
    if (posix_copy_out(callers, option.bytes, room) < 0)
        return -EFAULT;
    return posix_copy_out(callers_length, &room, sizeof room);
}

/* Linux doubles it, to allow for its bookkeeping. */
static int buffer_size(unsigned asked, int least)
{
    int doubled = 2 * (asked < MOST_BUFFER ? (int)asked : MOST_BUFFER);

    return doubled > least ? doubled : least;
}

static long set_timeout(uint64_t *timeout, const struct option *option)
{
    struct timeval time;

    if (option->length < sizeof time)
        return -EINVAL;
    memcpy(&time, option->bytes, sizeof time);
    if (time.tv_usec < 0 || time.tv_usec >= MICROSECONDS)
        return -EDOM;
    if (time.tv_sec < 0)
        *timeout = 0;
    else if (time.tv_sec == 0 && time.tv_usec == 0)
        *timeout = POSIX_FOREVER;
    else
        *timeout =
            posix_nanoseconds(&(struct timespec){time.tv_sec, time.tv_usec * POSIX_MICROSECOND});
    return 0;
}

static long set_linger(struct socket_options *options, const struct option *option)
{
    struct linger linger;

    if (option->length < sizeof linger)
        return -EINVAL;
    memcpy(&linger, option->bytes, sizeof linger);
    options->lingers = linger.l_onoff;
    if (options->lingers)
        options->linger_seconds = linger.l_linger;
    return 0;
}

static long set_common(struct socket *socket, const struct option *option)
{
    struct socket_options *options = &socket->options;
    int number = option->number;

    if (switch_of(options, option->name)) {
        *switch_of(options, option->name) = number;
        return 0;
    }
    switch (option->name) {
    case SO_RCVBUF:
        options->receive_buffer = buffer_size(number, LEAST_RECEIVE_BUFFER);
        return 0;
    case SO_SNDBUF:
        options->send_buffer = buffer_size(number, LEAST_SEND_BUFFER);
        return 0;
    case SO_RCVBUFFORCE:
    case SO_SNDBUFFORCE:
    case SO_MARK:
        return -EPERM;
    case SO_RCVLOWAT:
        options->receive_low_water = number < 0 ? INT_MAX : number ? number : 1;
        return 0;
    case SO_PRIORITY:
        if (number < 0 || number > HIGHEST_PRIORITY)
            return -EPERM;
        options->priority = number;
        return 0;
    case SO_DEBUG:
        return number ? -EACCES : 0;
    case SO_LINGER:
        return set_linger(options, option);
    case SO_RCVTIMEO:
        return set_timeout(&options->receive_timeout, option);
    case SO_SNDTIMEO:
        return set_timeout(&options->send_timeout, option);
    default:
        return socket->kind->set_option(socket, option);
    }
}

static long set(struct socket *socket, int level, int name, const void *callers, int length)
{
    if (length < 0 || (level == SOL_SOCKET && (size_t)length < sizeof(int)))
        return -EINVAL;
    struct option option = {.level = level, .name = name, .bytes = {0}};

    option.length = (size_t)length < sizeof option.bytes ? (size_t)length : sizeof option.bytes;
    if (posix_copy_in(option.bytes, callers, option.length) < 0)
        return -EFAULT;
    if (level != SOL_SOCKET)
        return socket->kind->set_option(socket, &option);
    long status = set_common(socket, &option);

    if (status == 0 && socket->kind->options_changed)
        socket->kind->options_changed(socket);
    return status;
}

POSIX_CALL(getsockopt, ON_SOCKET(get(socket, (int)b, (int)c, (void *)d, (int *)e)));
POSIX_CALL(setsockopt, ON_SOCKET(set(socket, (int)b, (int)c, (void *)d, (int)e)));
