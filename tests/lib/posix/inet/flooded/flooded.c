/* Under icount, where a nanosecond is an instruction. */
#include <netdb.h>
#include <pthread.h>
#include <time.h>

#include "../sockets.h"

enum {
    PORT = 7,
    CLOSED_PORT = 9,
    REQUESTS = 3,
};

static char server[INET_ADDRSTRLEN];
static _Atomic bool floods;

static long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void serve(void)
{
    const int listener = bound_at("0.0.0.0", SOCK_STREAM, PORT);

    CHECK(listen(listener, 1) == 0);

    const int client = accept(listener, NULL, NULL);
    for (char byte; read(client, &byte, 1) == 1;)
        CHECK(write(client, &byte, 1) == 1);
}

static void *keep_busy(void *unused)
{
    static const char junk[1400];

    for (const int flood = open_for(server, SOCK_DGRAM);;) {
        if (floods)
            send_to(flood, junk, sizeof junk, server, CLOSED_PORT);
    }
    return unused;
}

static long time_requests(int connection)
{
    const long start = now();
    char byte = 0;

    for (int i = 0; i < REQUESTS; i++)
        CHECK(write(connection, &byte, 1) == 1 && read(connection, &byte, 1) == 1);
    return now() - start;
}

static void call(void)
{
    struct addrinfo *found;
    pthread_t thread;

    CHECK(getaddrinfo(getenv("server"), NULL, NULL, &found) == 0);
    CHECK(!getnameinfo(found->ai_addr, found->ai_addrlen, server, sizeof server, NULL, 0,
                       NI_NUMERICHOST));

    const int connection = open_for(server, SOCK_STREAM);
    CHECK(connect_to(connection, server, PORT) == 0);
    CHECK(pthread_create(&thread, NULL, keep_busy, NULL) == 0);
    printf("beside a loop: %ld\n", time_requests(connection));
    floods = true;
    printf("beside a flood: %ld\n", time_requests(connection));
}

int main(void)
{
    (getenv("server") ? call : serve)();
}
