/* Sending and receiving: the waits, and the forms in which callers give a message. */
#include <limits.h>

#include "common.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/core/times.h"

enum {
    MAX_CONTROL_BYTES = 20480,
    MAX_MESSAGES = 1024,
};

/* Linux's msghdr and mmsghdr. musl's have narrower fields. */
struct message_header {
    void *name;
    int name_length;
    struct iovec *parts;
    size_t part_count;
    uint8_t *control;
    size_t control_bytes;
    int flags;
};

struct counted_header {
    struct message_header header;
    unsigned bytes;
};

static size_t padded(size_t bytes)
{
    return (bytes + sizeof(size_t) - 1) & -sizeof(size_t);
}

const struct control_header *posix_next_control(const struct message *message,
                                                const struct control_header *previous)
{
    size_t at =
        previous ? (const uint8_t *)previous - message->control + padded(previous->length) : 0;

    return at + sizeof *previous <= message->control_bytes ? (void *)(message->control + at) : NULL;
}

void posix_give_control(struct message *message, int level, int type, const void *data,
                        size_t bytes)
{
    size_t room = message->control_bytes - message->control_used;
    struct control_header header = {sizeof header + bytes, level, type};

    if (header.length > room) {
        message->result_flags |= MSG_CTRUNC;
        header.length = room;
    }
    if (room < sizeof header)
        return;
    uint8_t *to = message->control + message->control_used;

    if (posix_copy_out(to, &header, sizeof header) == 0 &&
        posix_copy_out(to + sizeof header, data, header.length - sizeof header) == 0)
        message->control_used += padded(header.length) < room ? padded(header.length) : room;
}

long posix_send(struct socket *socket, struct message *message)
{
    struct patience patience = {.flags = message->flags};
    bool is_stream = socket->type == SOCK_STREAM;
    long done = 0, status;

    do {
        status = socket->kind->send(socket, message);
        if (status >= 0 && (!is_stream || !message->data.left))
            return done + status;
        if (status > 0) {
            done += status;
            message->control_bytes = 0;
        }
    } while (status >= 0 ||
             (status == -EAGAIN && (status = posix_await_socket(socket, POLLOUT, &patience)) == 0));
    if (done && status == -ECONNRESET) /* it is the next call's to report */
        socket->error = ECONNRESET;
    if (!done && status == -EPIPE && is_stream && !(message->flags & MSG_NOSIGNAL))
        posix_signal_broken_pipe();
    return done ? done : status;
}

/* How much a stream waits for. A peek starts from the beginning each time, so it takes any. */
static size_t least_of(const struct socket *socket, const struct message *message)
{
    size_t low_water = socket->options.receive_low_water;

    if (socket->type != SOCK_STREAM || message->flags & MSG_PEEK)
        return 0;
    return message->flags & MSG_WAITALL || message->data.left < low_water ? message->data.left
                                                                          : low_water;
}

long posix_receive(struct socket *socket, struct message *message)
{
    struct patience patience = {.flags = message->flags};
    size_t least = least_of(socket, message), done = 0;
    long status;

    do {
        if (done && socket->error) /* it is the next call's to report */
            return (long)done;
        status = socket->kind->receive(socket, message);
        done += status > 0 ? status : 0;
        if (status == 0 || (status > 0 && (done >= least || message->has_ended)))
            return (long)done;
    } while (status > 0 ||
             (status == -EAGAIN && (status = posix_await_socket(socket, POLLIN, &patience)) == 0));
    return done ? (long)done : status;
}

static long send_to(struct socket *socket, struct transfer data, int flags,
                    const void *callers_name, int name_length)
{
    struct address peer;
    struct message message = {.data = data, .flags = flags, .peer = callers_name ? &peer : NULL};
    long status = callers_name ? posix_read_address(&peer, callers_name, name_length) : 0;

    return status < 0 ? status : posix_send(socket, &message);
}

static long receive_with_name(struct socket *socket, struct message *message, void *callers_name,
                              int *callers_length)
{
    struct address peer;

    if (!callers_name)
        return posix_receive(socket, message);
    peer = (struct address){.storage = {0}};
    message->peer = &peer;
    long received = posix_receive(socket, message);
    long status = received < 0 ? 0 : posix_write_address(&peer, callers_name, callers_length);

    message->peer = NULL;
    return status < 0 ? status : received;
}

static long read_header(const struct message_header *callers, struct message_header *header,
                        struct message *message)
{
    if (posix_copy_in(header, callers, sizeof *header) < 0)
        return -EFAULT;
    if (header->name && header->name_length < 0)
        return -EINVAL;
    if (header->part_count > POSIX_MAX_PARTS)
        return -EMSGSIZE;
    return posix_transfer_of_parts(&message->data, header->parts, header->part_count);
}

static long read_control(struct message *message, const struct message_header *header)
{
    if (header->control_bytes == 0)
        return 0;
    if (header->control_bytes > MAX_CONTROL_BYTES ||
        !(message->control = posix_allocate(header->control_bytes)))
        return -ENOBUFS;
    message->control_bytes = header->control_bytes;
    if (posix_copy_in(message->control, header->control, header->control_bytes) < 0)
        return -EFAULT;
    for (const struct control_header *each = NULL; (each = posix_next_control(message, each));) {
        size_t left = message->control + message->control_bytes - (const uint8_t *)each;

        if (each->length < sizeof *each || each->length > left)
            return -EINVAL;
    }
    return 0;
}

/* `is_whole` says whether all of it went. */
static long send_message(struct socket *socket, const struct message_header *callers, int flags,
                         bool *is_whole)
{
    struct message_header header;
    struct message message = {.flags = flags};
    struct address peer;
    long status = read_header(callers, &header, &message);

    if (status == 0 && header.name && header.name_length) {
        int most = sizeof peer.storage;

        message.peer = &peer;
        status = posix_read_address(&peer, header.name,
                                    header.name_length < most ? header.name_length : most);
    }
    if (status == 0)
        status = read_control(&message, &header);
    if (status == 0)
        status = posix_send(socket, &message);
    posix_free(message.control);
    *is_whole = socket->type != SOCK_STREAM || message.data.left == 0;
    return status;
}

static long receive_message(struct socket *socket, struct message_header *callers, int flags)
{
    struct message_header header;
    struct message message = {.flags = flags, .result_flags = flags & MSG_CMSG_CLOEXEC};
    long received = read_header(callers, &header, &message);

    if (received < 0)
        return received;
    message.control = header.control;
    message.control_bytes = header.control ? header.control_bytes : 0;
    received = receive_with_name(socket, &message, header.name, &callers->name_length);
    if (received >= 0 &&
        (posix_copy_out(&callers->flags, &message.result_flags, sizeof callers->flags) < 0 ||
         posix_copy_out(&callers->control_bytes, &message.control_used, sizeof(size_t)) < 0))
        return -EFAULT;
    return received;
}

static long note_length(struct counted_header *callers, long result)
{
    return result < 0 ? result
                      : posix_copy_out(&callers->bytes, &(unsigned){result}, sizeof callers->bytes);
}

static long send_many(struct socket *socket, struct counted_header *callers, unsigned count,
                      int flags)
{
    long sent = 0, status = 0;

    for (bool is_whole = true; is_whole && status == 0 && sent < count && sent < MAX_MESSAGES;) {
        status = note_length(&callers[sent],
                             send_message(socket, (void *)&callers[sent], flags, &is_whole));
        sent += status == 0;
    }
    return sent ? sent : status;
}

/* As on Linux, the timeout is only looked at after each message. */
static long receive_many(struct socket *socket, struct counted_header *callers, unsigned count,
                         int flags, const struct timespec *callers_timeout)
{
    struct timespec span = {.tv_sec = INT64_MAX};
    long received = 0, status = 0;

    if (callers_timeout && posix_copy_in(&span, callers_timeout, sizeof span) < 0)
        return -EFAULT;
    if (!posix_is_valid_time(&span))
        return -EINVAL;
    if (socket->error)
        return posix_take_error(socket);
    uint64_t deadline = posix_deadline_after(posix_nanoseconds(&span));

    while (received < count && (!received || !callers_timeout || posix_now() < deadline)) {
        int own =
            (flags & ~MSG_WAITFORONE) | (received && flags & MSG_WAITFORONE ? MSG_DONTWAIT : 0);

        status = note_length(&callers[received],
                             receive_message(socket, (void *)&callers[received], own));
        if (status < 0)
            break;
        received++;
    }
    if (received && status < 0 && status != -EAGAIN && status != -EINTR && status != POSIX_RESTART)
        socket->error = (int)-status;
    return received ? received : status;
}

#define THE_BUFFER posix_transfer_of((void *)b, c)

POSIX_CALL(sendto, ON_SOCKET(send_to(socket, THE_BUFFER, (int)d, (void *)e, (int)f)));
POSIX_CALL(recvfrom,
           ON_SOCKET(receive_with_name(socket, &(struct message){.data = THE_BUFFER, .flags = d},
                                       (void *)e, (int *)f)));
POSIX_CALL(sendmsg, ON_SOCKET(send_message(socket, (void *)b, (int)c, &(bool){false})));
POSIX_CALL(recvmsg, ON_SOCKET(receive_message(socket, (void *)b, (int)c)));
POSIX_CALL(sendmmsg, ON_SOCKET(send_many(socket, (void *)b, c, (int)d)));
POSIX_CALL(recvmmsg, ON_SOCKET(receive_many(socket, (void *)b, c, (int)d, (void *)e)));
