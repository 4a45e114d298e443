/* Answers what memcached asks about its process and its sockets, of which it has neither. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "upstream.h"

/* Anyone but root, for whom memcached would want to switch users. */
enum {
    NOBODY = 65534,
};

uid_t getuid(void)
{
    return NOBODY;
}

uid_t geteuid(void)
{
    return NOBODY;
}

/* memcached sizes its table of connections by this. */
int getrlimit(int resource, struct rlimit *limit)
{
    (void)resource;
    limit->rlim_cur = limit->rlim_max = (rlim_t)settings.maxconns;
    return 0;
}

int setrlimit(int resource, const struct rlimit *limit)
{
    (void)resource;
    (void)limit;
    return 0;
}

int getrusage(int who, struct rusage *usage)
{
    (void)who;
    memset(usage, 0, sizeof *usage);
    return 0;
}

sighandler_t signal(int number, sighandler_t handler)
{
    (void)number;
    (void)handler;
    return SIG_DFL;
}

/* The shutdown command, which only the option -A turns on. */
int raise(int number)
{
    (void)number;
    errx(EXIT_SUCCESS, "shut down by a client");
}

int pthread_setname_np(pthread_t thread, const char *name)
{
    (void)thread;
    (void)name;
    return 0;
}

/* memcached duplicates its standard output once, to count descriptors. */
int dup(int descriptor)
{
    return descriptor;
}

/* memcached's first step towards listening. */
int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                struct addrinfo **found)
{
    (void)host;
    (void)port;
    (void)hints;
    (void)found;
    errx(EXIT_FAILURE, "options: -p and -U do not apply; give a tenant `ports` in the spec");
}

/* A client keeps its peers' addresses to itself: all read 0.0.0.0. */
int getpeername(int descriptor, struct sockaddr *address, socklen_t *size)
{
    (void)descriptor;
    *(struct sockaddr_in *)address = (struct sockaddr_in){.sin_family = AF_INET};
    *size = sizeof(struct sockaddr_in);
    return 0;
}

int getsockname(int descriptor, struct sockaddr *address, socklen_t *size)
{
    return getpeername(descriptor, address, size);
}
