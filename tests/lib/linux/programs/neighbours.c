/* neighbours serve: answers on ports 80 and 81. neighbours HOST PORT...: says whom it can reach. */
#include <netdb.h>
#include <stdbool.h>
#include <stdlib.h>

#include "raw.h"

static int open_socket(const char *host, const char *port, int type, struct addrinfo **found)
{
    const struct addrinfo hints = {
        .ai_flags = AI_PASSIVE, .ai_family = AF_INET, .ai_socktype = type};

    if (getaddrinfo(host, port, &hints, found) != 0)
        exit(EXIT_FAILURE);
    return socket(AF_INET, type, 0);
}

static void serve(void)
{
    struct addrinfo *own;
    const int listener = open_socket(NULL, fork() ? "80" : "81", SOCK_STREAM, &own);

    if (bind(listener, own->ai_addr, own->ai_addrlen) < 0 || listen(listener, 4) < 0)
        exit(EXIT_FAILURE);
    for (;;)
        dprintf(accept(listener, NULL, NULL), "!");
}

static const char *outcome(const char *host, const char *port, int type)
{
    for (;;) {
        struct addrinfo *peer;
        const int own = open_socket(host, port, type, &peer);

        if (connect(own, peer->ai_addr, peer->ai_addrlen) == 0 && write(own, "?", 1) == 1)
            return "reached";
        /* The server may have yet to listen. */
        if (errno != ECONNREFUSED)
            return strerror(errno);
        close(own);
    }
}

int main(int count, char **words)
{
    if (count == 2)
        serve();
    for (int i = 1; i + 1 < count; i += 2) {
        printf("%s, ", outcome(words[i], words[i + 1], SOCK_STREAM));
        puts(outcome(words[i], words[i + 1], SOCK_DGRAM));
    }
    puts("done");
    return 0;
}
