/* O_ASYNC, owners and SIGIO. */
#include <sys/eventfd.h>

#include "sockets.h"

static void watch(int descriptor, int signal)
{
    fcntl(descriptor, F_SETOWN, getpid());
    fcntl(descriptor, F_SETSIG, signal);
    fcntl(descriptor, F_SETFL, O_ASYNC | O_NONBLOCK);
}

static void show_next(const char *what, int descriptor)
{
    const siginfo_t info = await_signal(SIGRTMIN);

    printf("%s: code %d, band %#lx, own descriptor %d\n", what, info.si_code, info.si_band,
           info.si_fd == descriptor);
}

static void forget_signals(void)
{
    while (was_sent(SIGRTMIN))
        continue;
}

static void name_owners(void)
{
    struct f_owner_ex owner = {F_OWNER_TID, gettid()};
    int ends[2], number = 0;

    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    SHOW(fcntl(ends[0], F_GETOWN));
    SHOW(fcntl(ends[0], F_SETOWN, 30000));
    SHOW(fcntl(ends[0], F_SETOWN, -getpgrp()));
    SHOW(fcntl(ends[0], F_GETOWN) == -getpgrp());
    SHOW(fcntl(ends[0], F_SETOWN_EX, &owner));
    SHOW(fcntl(ends[0], F_GETOWN_EX, &owner) + owner.type);
    SHOW(fcntl(ends[0], F_SETOWN_EX, &(struct f_owner_ex){9, getpid()}));
    SHOW(fcntl(ends[0], F_SETSIG, 65));
    SHOW(fcntl(ends[0], F_GETSIG));
    SHOW(ioctl(ends[0], FIOSETOWN, &(int){getpid()}));
    SHOW(ioctl(ends[0], FIOGETOWN, &number) + (number == getpid()));
    put(ends[1], "quiet");
    SHOW(was_sent(SIGIO));
    SHOW(ioctl(ends[0], FIOASYNC, &(int){1}));
    SHOW(ioctl(ends[0], FIONBIO, &(int){1}));
    SHOW(fcntl(ends[0], F_GETFL));
    show_fate("writer", IN_CHILD(put(ends[1], "loud")));
    SHOW(await_signal(SIGIO).si_code);
    SHOW(ioctl(ends[0], FIOASYNC, &(int){0}));
    put(ends[1], "quiet again");
    SHOW(was_sent(SIGIO));
    show_fate("a user names root",
              IN_CHILD(SHOW(setuid(1000)); fcntl(ends[0], F_SETOWN, getppid());
                       fcntl(ends[0], F_SETFL, O_ASYNC); put(ends[1], "refused")));
    SHOW(was_sent(SIGIO));
    number = eventfd(0, 0);
    SHOW(fcntl(number, F_SETFL, O_ASYNC));
    SHOW(fcntl(number, F_GETFL));
}

static void use_pipe(void)
{
    static char bytes[65536];
    int ends[2];

    if (pipe(ends))
        exit(1);
    watch(ends[0], SIGRTMIN);
    put(ends[1], "x");
    show_next("a pipe's data", ends[0]);
    fcntl(ends[0], F_SETFL, 0);
    watch(ends[1], SIGRTMIN);
    while (write(ends[1], bytes, sizeof bytes) > 0)
        continue;
    SHOW(read(ends[0], bytes, sizeof bytes) > 0);
    show_next("a pipe's room", ends[1]);
    close(ends[1]), close(ends[0]);
    forget_signals();
}

static void use_stream(const char *name, int ends[2])
{
    static char bytes[65536];

    puts(name);
    watch(ends[0], SIGRTMIN);
    put(ends[0], "x");
    show_read("read", ends[1], 9);
    SHOW(was_sent(SIGRTMIN));
    put(ends[1], "x");
    show_next("data", ends[0]);
    show_read("read", ends[0], 9);
    long unread = 0;

    for (long sent; (sent = write(ends[0], bytes, sizeof bytes)) > 0;)
        unread += sent;
    while (unread > 0)
        unread -= read(ends[1], bytes, sizeof bytes);
    show_next("room", ends[0]);
    forget_signals();
    shutdown(ends[1], SHUT_WR);
    show_next("the end", ends[0]);
    close(ends[0]), close(ends[1]);
    forget_signals();
}

static void use_datagrams(void)
{
    const int sender = socket(AF_INET, SOCK_DGRAM, 0), receiver = socket(AF_INET, SOCK_DGRAM, 0);

    bind_to(receiver, 0);
    connect_to(sender, port_of(receiver));
    watch(sender, SIGRTMIN);
    watch(receiver, SIGRTMIN);
    put(sender, "x");
    show_next("a datagram", receiver);
    SHOW(was_sent(SIGRTMIN));
}

int main(void)
{
    int ends[2];

    block(SIGIO);
    block(SIGRTMIN);
    name_owners();
    use_pipe();
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    use_stream("Unix", ends);
    make_tcp_pair(ends);
    use_stream("TCP", ends);
    use_datagrams();
    return 0;
}
