#include "service.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    CONNECT_SECONDS = 10,
    LONGEST_HOST = 255,
};

void service_start(void *(*run)(void *))
{
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, run, NULL);

    if (error)
        errx(1, "cannot start its thread: %s", strerror(error));
}

int64_t service_read_clock(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

void service_sleep(int64_t span)
{
    if (span > 0)
        nanosleep(&(struct timespec){span / SECOND, span % SECOND}, NULL);
}

int service_milliseconds_until(int64_t deadline)
{
    const int64_t left = (deadline - service_read_clock(CLOCK_MONOTONIC)) / MILLISECOND + 1;

    return left < 0 ? 0 : left < INT_MAX ? (int)left : INT_MAX;
}

static int connect_to(const struct addrinfo *address, const char **cause)
{
    const int descriptor = socket(address->ai_family, address->ai_socktype, 0);
    const struct timeval patience = {.tv_sec = CONNECT_SECONDS};

    if (descriptor >= 0 &&
        setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        connect(descriptor, address->ai_addr, address->ai_addrlen) == 0)
        return descriptor;
    if (errno == EACCES)
        *cause = "the spec's \"connect\" does not allow it";
    else
        *cause = errno == EINPROGRESS ? "it does not answer" : strerror(errno);
    close(descriptor);
    return -1;
}

int service_connect(const char *server, const char *usual_port, int type, const char **cause)
{
    const struct addrinfo wanted = {.ai_socktype = type};
    const bool has_brackets = *server == '[';
    const int host_bytes = (int)strcspn(server + has_brackets, has_brackets ? "]" : ":");
    const char *colon = strchr(server + has_brackets + host_bytes, ':');
    char host[LONGEST_HOST + 1];
    struct addrinfo *found;
    int descriptor = -1;

    (void)snprintf(host, sizeof host, "%.*s", host_bytes, server + has_brackets);
    const int error = getaddrinfo(host, colon ? colon + 1 : usual_port, &wanted, &found);

    if (error) {
        *cause = gai_strerror(error);
        return -1;
    }
    for (const struct addrinfo *each = found; each && descriptor < 0; each = each->ai_next)
        descriptor = connect_to(each, cause);
    freeaddrinfo(found);
    return descriptor;
}
