/* Under icount, where a nanosecond is an instruction. */
#include <netdb.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "../sockets.h"

enum {
    PORT = 7,
    NEIGHBOURS_PORT = 8,
    CLOSED_PORT = 9,
    REQUESTS = 10,
};

static char server[INET_ADDRSTRLEN];

static long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void serve(void)
{
    const int listener = bound_at("0.0.0.0", SOCK_STREAM, PORT);
    const int door = bound_at("0.0.0.0", SOCK_STREAM, NEIGHBOURS_PORT);

    CHECK(listen(listener, 1) == 0 && listen(door, 1) == 0 && accept(door, NULL, NULL) >= 0);

    const int client = accept(listener, NULL, NULL);
    for (char byte; read(client, &byte, 1) == 1;)
        CHECK(write(client, &byte, 1) == 1);
}

static void *keep_busy(void *unused)
{
    static const char junk[1400];
    const bool floods = *getenv("floods") == '1';

    for (const int flood = open_for(server, SOCK_DGRAM);;) {
        if (floods)
            send_to(flood, junk, sizeof junk, server, CLOSED_PORT);
    }
    return unused;
}

static int call(int port)
{
    struct addrinfo *found;

    CHECK(getaddrinfo("server", NULL, NULL, &found) == 0);
    CHECK(!getnameinfo(found->ai_addr, found->ai_addrlen, server, sizeof server, NULL, 0,
                       NI_NUMERICHOST));

    const int connection = open_for(server, SOCK_STREAM);
    CHECK(connect_to(connection, server, port) == 0);
    return connection;
}

static void disturb_until_the_server_ends(void)
{
    const int connection = call(NEIGHBOURS_PORT);
    pthread_t thread;
    char byte;

    CHECK(pthread_create(&thread, NULL, keep_busy, NULL) == 0 && read(connection, &byte, 1) == 0);
}

/* The first answer shows that the neighbour is at work. */
static void time_requests(void)
{
    const int connection = call(PORT);
    long start = 0;
    char byte = 0;

    for (int i = 0; i <= REQUESTS; i++) {
        CHECK(write(connection, &byte, 1) == 1 && read(connection, &byte, 1) == 1);
        start = start ? start : now();
    }
    printf("they took %ld\n", now() - start);
}

int main(int count, char **arguments)
{
    (void)count;
    if (strcmp(arguments[0], "server") == 0)
        serve();
    else
        (getenv("floods") ? disturb_until_the_server_ends : time_requests)();
}
