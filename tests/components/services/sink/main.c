/* A syslog server that takes a connection, and reads nothing. Only then does it serve UDP. */
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

int main(void)
{
    const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(514)};
    const int listener = socket(AF_INET, SOCK_STREAM, 0), bytes = 4096;

    CHECK(setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes) == 0);
    CHECK(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0);
    CHECK(listen(listener, 1) == 0);
    CHECK(accept(listener, NULL, NULL) >= 0);
    puts("accepted");

    const int datagrams = socket(AF_INET, SOCK_DGRAM, 0);
    char first[200] = "";

    CHECK(bind(datagrams, (const struct sockaddr *)&address, sizeof address) == 0);
    CHECK(recv(datagrams, first, sizeof first - 1, 0) > 0);
    puts(first);
    pause();
}
