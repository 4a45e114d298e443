/* Socket addresses. Those of IP are all the loopback's, or the wildcard. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

struct name {
    int length;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
};

/* -1 if it is no socket, or has no such option. */
int socket_option(int socket, int name);

/* With no port. */
struct name loopback_name(int family);
/* One that no other function here gives. */
in_port_t spare_port(void);

struct name name_to_bind(int socket);
/* That by which it reaches the peer, if that has one. */
struct name name_of(int socket, int peer);
/* Often that of another socket. */
struct name name_to_reach(int socket);

struct name maybe_spoiled(int socket, struct name name);

/* With room for a name, or for part of one. */
struct name blank_name(void);
/* For what a call has made of that. */
void note_name(const struct name *name, int room_before);
