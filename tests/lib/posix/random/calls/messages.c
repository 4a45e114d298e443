/* Sending and receiving, with addresses, flags and descriptors. */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "addresses.h"
#include "steps.h"

enum {
    MOST_RIGHTS = 3,
    CONTROL_ROOM = 160,
    BATCH = 3,
};

/* Linux's own layouts. musl's have narrower fields. */
struct header {
    void *name;
    int name_length;
    struct iovec *parts;
    size_t part_count;
    void *control;
    size_t control_bytes;
    int flags;
};

struct counted_header {
    struct header header;
    unsigned bytes;
};

struct control {
    size_t length;
    int level, type;
    int data[];
};

union control_room {
    struct control first;
    uint8_t bytes[CONTROL_ROOM];
};

static long sending_flags(void)
{
    return MAYBE(2, MSG_NOSIGNAL) | MAYBE(4, MSG_DONTWAIT);
}

static long receiving_flags(int socket)
{
    /* Linux forgets a Unix socket's error if it meets it while waiting for all. */
    bool has_error =
        kind_of(socket) == UNIX_SOCKETS && QUIETLY(poll, (&(struct pollfd){socket, 0, 0}), 1, 0);

    return MAYBE(4, MSG_PEEK) | MAYBE(8, MSG_TRUNC) | MAYBE(4, MSG_DONTWAIT) |
           MAYBE(8, has_error ? 0 : MSG_WAITALL);
}

static bool wants_name(int socket)
{
    return socket_option(socket, SO_TYPE) == SOCK_DGRAM ? !one_in(3) : one_in(20);
}

static void send_to(void)
{
    int socket = some(SOCKETS);
    long length = some_length(socket);

    if (!wants_name(socket)) {
        CALL(sendto, socket, some_bytes(), length, sending_flags());
        return;
    }
    struct name name = name_to_reach(socket);

    if (kind_of(socket) == UDP_SOCKETS && one_in(20))
        length = PICK(2000, 65528, 70000);
    CALL(sendto, socket, some_bytes(), length, sending_flags(), &name.storage, name.length);
}

/* With MSG_TRUNC, TCP copies nothing and a datagram's length may be more than was copied. */
static void note_data(int socket, long flags, long received, long length)
{
    if (kind_of(socket) != TCP_SOCKETS || !(flags & MSG_TRUNC))
        note_bytes("data", room, received < length ? received : length);
}

static void receive_from(void)
{
    int socket = some(SOCKETS);
    struct name name = blank_name();
    int room_before = name.length;
    long length = some_length(socket), flags = receiving_flags(socket);
    long received = CALL(recvfrom, socket, room, length, flags, &name.storage, &name.length);

    note_data(socket, flags, received, length);
    if (received >= 0)
        note_name(&name, room_before);
}

/*
 * Linux frees sockets that only one another's messages refer to at a time of its own choosing. A
 * socket that is newer than its receiver can be in no such ring.
 */
static int something_to_pass(void)
{
    int pair[2];

    if (system_is_fuzzed)
        return only(ANY);
    if (one_in(2) && only(ANY & ~UNIX_SOCKETS) >= 0)
        return only(ANY & ~UNIX_SOCKETS);
    if (CALL(socketpair, AF_UNIX, SOCK_STREAM, 0, pair) != 0)
        return -1;
    adopt(pair[1], UNIX_SOCKETS);
    return adopt(pair[0], UNIX_SOCKETS);
}

static size_t add_rights(struct control *control)
{
    long count = PICK(0, 1, 1, 1, MOST_RIGHTS);

    *control =
        (struct control){sizeof *control + count * sizeof(int), SOL_SOCKET, RARELY(77, SCM_RIGHTS)};
    for (int i = 0; i < count; i++) {
        control->data[i] = RARELY(-1, something_to_pass());
        note("passes", control->data[i]);
    }
    size_t bytes = control->length;

    control->length = RARELY(PICK(3, CONTROL_ROOM), (long)bytes);
    note("control", (long)control->length << 8 | control->type);
    return bytes;
}

/* Which of two errors a call gives is free. */
static bool can_send(int socket)
{
    struct pollfd polled = {socket, 0, 0};

    return socket_option(socket, SO_TYPE) == SOCK_DGRAM ||
           (QUIETLY(poll, &polled, 1, 0) == 0 && socket_option(socket, SO_ACCEPTCONN) == 0);
}

static size_t add_ip_control(struct control *control, int socket)
{
    bool is_v6 = socket_option(socket, SO_DOMAIN) == AF_INET6;

    *control = (struct control){sizeof *control + sizeof(int), is_v6 ? IPPROTO_IPV6 : IPPROTO_IP,
                                is_v6 ? PICK(IPV6_HOPLIMIT, IPV6_TCLASS) : PICK(IP_TTL, IP_TOS)};
    control->data[0] = 4 + below(250);
    note("control", control->type);
    note("value", control->data[0]);
    return control->length;
}

static void send_message(void)
{
    int socket = some(SOCKETS);
    bool is_record = socket_option(socket, SO_TYPE) == SOCK_SEQPACKET;
    struct iovec parts[] = {{some_bytes(), some_length(socket) % PAGE}, {some_bytes(), below(4)}};
    struct header header = {.parts = parts,
                            .part_count = RARELY(1025, PICK(is_record, 1, 2, 2, 2))};
    union control_room control = {0};
    struct name name;

    if (wants_name(socket)) {
        name = name_to_reach(socket);
        header.name = &name.storage;
        header.name_length = name.length;
    }
    if (kind_of(socket) == UNIX_SOCKETS && can_send(socket) && !one_in(4)) {
        header.control = &control;
        header.control_bytes = add_rights(&control.first);
    }
    if (kind_of(socket) == UDP_SOCKETS && one_in(3)) {
        header.control = &control;
        header.control_bytes = add_ip_control(&control.first, socket);
    }
    note("parts", (long)header.part_count);
    note("first", (long)parts[0].iov_len);
    CALL(sendmsg, socket, RARELY(NULL, &header), sending_flags());
}

static enum kind find_kind(int descriptor)
{
    struct stat status = {0};

    QUIETLY(fstat, descriptor, &status);
    if (S_ISSOCK(status.st_mode) && socket_option(descriptor, SO_DOMAIN) == AF_UNIX)
        return UNIX_SOCKETS;
    if (S_ISSOCK(status.st_mode))
        return socket_option(descriptor, SO_TYPE) == SOCK_STREAM ? TCP_SOCKETS : UDP_SOCKETS;
    if (status.st_mode & S_IFMT)
        return kind_by_mode(status.st_mode);
    if (QUIETLY(timerfd_gettime, descriptor, room) == 0)
        return TIMERS;
    /* Only a set says that it does not hold a descriptor. */
    long probe = QUIETLY(eventfd, 0), answer = QUIETLY(epoll_ctl, descriptor, EPOLL_CTL_DEL, probe);

    QUIETLY(close, probe);
    return answer == -ENOENT ? SETS : COUNTERS;
}

static void note_control(const struct control *control)
{
    long bytes = (long)(control->length - sizeof *control);

    note("level", control->level);
    note("type", control->type);
    note("bytes", bytes);
    if (control->level == SOL_SOCKET && control->type == SCM_RIGHTS)
        for (size_t i = 0; i < bytes / sizeof(int); i++)
            note("received", adopt(control->data[i], find_kind(control->data[i])));
    else if (control->level != SOL_SOCKET) /* the others hold a time or a process's id */
        note_bytes("value", control->data, bytes);
}

static void receive_message(void)
{
    int socket = some(SOCKETS);
    struct name name = blank_name();
    int room_before = name.length;
    long flags = receiving_flags(socket) | MAYBE(3, MSG_CMSG_CLOEXEC);
    bool is_unix_stream =
        kind_of(socket) == UNIX_SOCKETS && socket_option(socket, SO_TYPE) == SOCK_STREAM;
    /* Linux's peek gives the descriptors of bytes that it had no room for. */
    long length =
        is_unix_stream && flags & MSG_PEEK ? BUFFER_BYTES : some_length(socket) + is_unix_stream;
    long cut = below(length + 1);
    struct iovec parts[] = {{room, cut}, {room + cut, length - cut}};
    union control_room control = {0};
    struct header header = {&name.storage,
                            name.length,
                            parts,
                            2,
                            &control,
                            one_in(3) ? PICK(0, 8, 16, 20, 24) : CONTROL_ROOM,
                            -1};

    note("length", length);
    note("control room", (long)header.control_bytes);
    long received = CALL(recvmsg, socket, &header, flags);

    /* At a stream's end, Linux gives credentials of nobody's. */
    if (received < 0 || (received == 0 && is_unix_stream))
        return;
    note_data(socket, flags, received, length);
    name.length = header.name_length;
    note_name(&name, room_before);
    note("flags", header.flags);
    note("control bytes", (long)header.control_bytes);
    for (size_t at = 0; at + sizeof control.first <= header.control_bytes;) {
        const struct control *each = (const struct control *)(control.bytes + at);

        note_control(each);
        at += (each->length + 7) & ~7UL;
    }
}

static void move_batch(void)
{
    int socket = some(SOCKETS);
    bool sends = one_in(2);
    struct iovec parts[BATCH];
    struct counted_header headers[BATCH];

    for (int i = 0; i < BATCH; i++) {
        parts[i] = (struct iovec){sends ? some_bytes() : room + i * PAGE, 1 + below(20)};
        headers[i] = (struct counted_header){{.parts = &parts[i], .part_count = 1}, 0};
    }
    long moved = sends
                     ? CALL(sendmmsg, socket, headers, below(BATCH + 1), sending_flags())
                     : CALL(recvmmsg, socket, headers, below(BATCH + 1), MAYBE(2, MSG_WAITFORONE));

    for (long i = 0; i < moved; i++) {
        note_bytes("data", parts[i].iov_base, headers[i].bytes);
        note("flags", headers[i].header.flags & MSG_TRUNC);
    }
}

const struct action message_steps[] = {
    {send_to, 10},         {receive_from, 8}, {send_message, 8},
    {receive_message, 12}, {move_batch, 3},   {0},
};
