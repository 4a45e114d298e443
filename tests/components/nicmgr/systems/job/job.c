/* Calls its employer, from the same port each time, and ends without closing the connection. */
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

int main(void)
{
    const struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons(5000)};
    const int link = socket(AF_INET, SOCK_STREAM, 0);
    struct addrinfo *employer;
    char order = 0;

    CHECK(getaddrinfo("employer", "7", NULL, &employer) == 0);
    CHECK(bind(link, (const struct sockaddr *)&own, sizeof own) == 0);
    CHECK(connect(link, employer->ai_addr, employer->ai_addrlen) == 0);
    CHECK(read(link, &order, 1) == 1 && order == 'g');
    __builtin_trap();
}
