/* Sockets on loopback. */
#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "streams.h"

static inline struct sockaddr_in on_loopback(int port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static inline int set_number(int socket, int level, int name, int number)
{
    return setsockopt(socket, level, name, &number, sizeof number);
}

static inline int get_number(int socket, int level, int name)
{
    int number = 0;

    return getsockopt(socket, level, name, &number, &(socklen_t){sizeof number}) ? -1 : number;
}

static inline int bind_to(int socket, int port)
{
    const struct sockaddr_in address = on_loopback(port);

    return bind(socket, (const struct sockaddr *)&address, sizeof address);
}

static inline int connect_to(int socket, int port)
{
    const struct sockaddr_in address = on_loopback(port);

    return connect(socket, (const struct sockaddr *)&address, sizeof address);
}

static inline int port_of(int socket)
{
    struct sockaddr_in address = {0};

    getsockname(socket, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin_port);
}

static inline int new_listener(void)
{
    const int listener = socket(AF_INET, SOCK_STREAM, 0);

    if (bind_to(listener, 0) || listen(listener, 128))
        exit(1);
    return listener;
}

static inline void make_tcp_pair(int ends[2])
{
    const int listener = new_listener();

    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    if (connect_to(ends[0], port_of(listener)) || (ends[1] = accept(listener, NULL, NULL)) < 0)
        exit(1);
    close(listener);
}
