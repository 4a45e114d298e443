/* Sends back what it gets, with a thread for each client. Nothing here is particular to Janus. */
#include <err.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PORT = 7,
};

static void *echo(void *argument)
{
    const int client = (int)(intptr_t)argument;
    char bytes[4096];
    ssize_t count;

    while ((count = recv(client, bytes, sizeof bytes, 0)) > 0) {
        if (send(client, bytes, count, MSG_NOSIGNAL) != count)
            break;
    }
    close(client);
    return NULL;
}

int main(void)
{
    const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);

    if (listener < 0 || bind(listener, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        err(1, "cannot listen on port %d", PORT);
    printf("listening on port %d\n", PORT);
    for (;;) {
        const int client = accept(listener, NULL, NULL);
        pthread_t thread;

        if (client < 0) {
            warn("cannot accept a client");
            sleep(1);
        } else if (pthread_create(&thread, NULL, echo, (void *)(intptr_t)client) == 0) {
            pthread_detach(thread);
        } else {
            warnx("no room for another client: raise \"threads\" and \"memory\"");
            close(client);
        }
    }
}
