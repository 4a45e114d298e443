/* Looks a name up, and prints a page from there. Nothing here is particular to Janus. */
#include <err.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *param(const char *name)
{
    const char *value = getenv(name);

    if (!value)
        errx(2, "the param \"%s\" is missing", name);
    return value;
}

static int connect_to(const char *host, const char *port)
{
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    const int error = getaddrinfo(host, port, &wanted, &found);

    if (error)
        errx(1, "cannot look up %s: %s", host, gai_strerror(error));
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        const int server = socket(each->ai_family, each->ai_socktype, 0);

        if (server >= 0 && connect(server, each->ai_addr, each->ai_addrlen) == 0) {
            freeaddrinfo(found);
            return server;
        }
        warn("cannot connect to %s", host);
        close(server);
    }
    exit(1);
}

int main(void)
{
    const char *host = param("host"), *port = param("port");
    const int server = connect_to(host, port);
    FILE *response = fdopen(server, "r");
    char line[4096];

    if (!response ||
        dprintf(server, "GET %s HTTP/1.0\r\nHost: %s:%s\r\n\r\n", param("path"), host, port) < 0)
        err(1, "cannot send the request");
    if (!fgets(line, sizeof line, response))
        errx(1, "%s has not answered", host);
    if (!strstr(line, " 200 "))
        errx(1, "%s answers %s", host, line);
    /* An empty line ends the head. */
    while (fgets(line, sizeof line, response) && strcmp(line, "\r\n") != 0)
        continue;
    for (size_t count; !feof(response); (void)fwrite(line, 1, count, stdout)) {
        count = fread(line, 1, sizeof line, response);
        if (ferror(response))
            err(1, "cannot read the page");
    }
    return fclose(response);
}
