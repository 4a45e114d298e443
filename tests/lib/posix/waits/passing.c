/* Descriptors that pass through Unix sockets. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests.h"

struct parcel {
    char text[8];
    struct iovec part;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static struct msghdr *wrap(struct parcel *parcel, size_t bytes)
{
    *parcel = (struct parcel){.text = "parcel", .part = {parcel->text, bytes}};
    parcel->message = (struct msghdr){.msg_iov = &parcel->part,
                                      .msg_iovlen = 1,
                                      .msg_control = parcel->control,
                                      .msg_controllen = sizeof parcel->control};
    return &parcel->message;
}

/* It closes the descriptor unless that is the socket itself. */
static void give(int socket, int descriptor)
{
    struct parcel parcel;
    struct cmsghdr *header = (struct cmsghdr *)wrap(&parcel, 1)->msg_control;

    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    CHECK(sendmsg(socket, &parcel.message, 0) == 1);
    CHECK(descriptor == socket || close(descriptor) == 0);
}

static void a_read_stops_at_the_descriptor_that_it_gets(void)
{
    int ends[2], pipe_ends[2], got;
    struct parcel parcel;
    char byte;

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && pipe(pipe_ends) == 0);
    CHECK(write(ends[0], "ab", 2) == 2);
    give(ends[0], pipe_ends[1]);
    CHECK(write(ends[0], "cd", 2) == 2);
    CHECK(recvmsg(ends[1], wrap(&parcel, 8), MSG_CMSG_CLOEXEC | MSG_WAITALL) == 3);
    CHECK(parcel.message.msg_controllen == sizeof parcel.control);
    memcpy(&got, CMSG_DATA((struct cmsghdr *)parcel.control), sizeof got);
    CHECK(fcntl(got, F_GETFD) == FD_CLOEXEC && write(got, "x", 1) == 1 && close(got) == 0);
    CHECK(read(pipe_ends[0], &byte, 1) == 1);
    CHECK(read(pipe_ends[0], &byte, 1) == 0);
    CHECK(close(pipe_ends[0]) == 0 && close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void sockets_that_hold_only_each_other_are_closed(void)
{
    int ends[2], pipe_ends[2];
    char byte;

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && pipe(pipe_ends) == 0);
    give(ends[0], pipe_ends[1]);
    give(ends[0], ends[0]);
    give(ends[1], ends[1]);
    CHECK(close(ends[0]) == 0 && close(socket(AF_UNIX, SOCK_DGRAM, 0)) == 0);
    CHECK(fcntl(pipe_ends[0], F_SETFL, O_NONBLOCK) == 0);
    CHECK_FAILS(read(pipe_ends[0], &byte, 1), EAGAIN);
    CHECK(close(ends[1]) == 0 && close(socket(AF_UNIX, SOCK_DGRAM, 0)) == 0);
    CHECK(fcntl(pipe_ends[0], F_SETFL, 0) == 0 && read(pipe_ends[0], &byte, 1) == 0);
    CHECK(close(pipe_ends[0]) == 0);
}

static void a_long_chain_of_sockets_goes_with_its_first(void)
{
    int pipe_ends[2], ends[2];
    char byte;

    CHECK(pipe(pipe_ends) == 0);
    int held = pipe_ends[1];

    for (int i = 0; i < 900; i++) {
        CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
        give(ends[0], held);
        CHECK(close(ends[0]) == 0);
        held = ends[1];
    }
    CHECK(close(held) == 0 && read(pipe_ends[0], &byte, 1) == 0 && close(pipe_ends[0]) == 0);
}

void test_passing(void)
{
    RUN(a_read_stops_at_the_descriptor_that_it_gets);
    RUN(sockets_that_hold_only_each_other_are_closed);
    RUN(a_long_chain_of_sockets_goes_with_its_first);
}
