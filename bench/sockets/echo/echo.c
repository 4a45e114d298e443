/* An epoll echo server in plain POSIX, for Janus and for Linux. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PORT = 7007,
    EVENTS = 64,
};

static int checked(int result, const char *call)
{
    if (result < 0) {
        perror(call);
        exit(1);
    }
    return result;
}

static void watch(int poller, int descriptor)
{
    struct epoll_event event = {.events = EPOLLIN, .data.fd = descriptor};

    checked(epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &event), "epoll_ctl");
}

static void echo(int connection)
{
    static char bytes[4096];
    ssize_t count = read(connection, bytes, sizeof bytes);

    if (count <= 0 || send(connection, bytes, count, MSG_NOSIGNAL) != count)
        close(connection);
}

int main(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    int listener = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
    int poller = checked(epoll_create1(0), "epoll_create1");
    struct epoll_event events[EVENTS];

    checked(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), "setsockopt");
    checked(bind(listener, (struct sockaddr *)&address, sizeof address), "bind");
    checked(listen(listener, SOMAXCONN), "listen");
    watch(poller, listener);
    puts("echoing");
    fflush(stdout);
    for (;;) {
        int count = checked(epoll_wait(poller, events, EVENTS, -1), "epoll_wait");

        for (int i = 0; i < count; i++) {
            if (events[i].data.fd == listener)
                watch(poller, checked(accept(listener, NULL, NULL), "accept"));
            else
                echo(events[i].data.fd);
        }
    }
}
