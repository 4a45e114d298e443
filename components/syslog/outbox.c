#include "outbox.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "service.h"

enum {
    MOST_MESSAGES = 32,
    COUNT_BYTES = sizeof "9999 ",
};

/* In milliseconds. */
enum {
    FIRST_PAUSE = 250,
    LONGEST_PAUSE = 16000,
    /* How long a refusal of UDP is waited for. The first datagram may also have to wait for ARP. */
    FIRST_ECHO = 200,
    LATER_ECHO = 10,
    LONGEST_BETWEEN_LOOKS = 128,
    STALL = 10000,
};

static const char *server;
static bool uses_tcp;
static int connection = -1;
static const char *complaint; /* the cause that the console has last been told */

/* All are kept until all have arrived, as far as the protocol tells. */
static char bytes[MOST_MESSAGES * (COUNT_BYTES + MESSAGE_BYTES)];
static size_t starts[MOST_MESSAGES + 1];
static size_t count;

void outbox_open(const char *its_server, bool it_uses_tcp)
{
    server = its_server;
    uses_tcp = it_uses_tcp;
}

static void complain(const char *cause)
{
    if (cause != complaint)
        printf("cannot pass lines on to %s: %s; the latest are kept\n", server, cause);
    complaint = cause;
}

/* Waits so long for the connection to fail, and returns why it has, or NULL. */
static const char *await_failure(int milliseconds)
{
    char ignored[256];

    if (poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, milliseconds) <= 0)
        return NULL;
    const ssize_t got = recv(connection, ignored, sizeof ignored, MSG_DONTWAIT);

    if (got == 0 && uses_tcp)
        return "it has closed the connection";
    return got < 0 && errno != EAGAIN ? strerror(errno) : NULL;
}

static const char *send_datagrams(bool is_new)
{
    for (size_t i = 0; i < count; i++) {
        if (send(connection, bytes + starts[i], starts[i + 1] - starts[i], 0) < 0)
            return strerror(errno);
        const char *cause = i == 0 && is_new ? await_failure(FIRST_ECHO) : NULL;

        if (cause)
            return cause;
    }
    return await_failure(LATER_ECHO);
}

static const char *send_stream(void)
{
    static const char is_slow[] = "it is slow to take them";
    int unacknowledged = 0;

    for (size_t sent = 0; sent < starts[count];) {
        const ssize_t more = send(connection, bytes + sent, starts[count] - sent, MSG_NOSIGNAL);

        if (more >= 0)
            sent += more;
        else if (errno == EAGAIN)
            complain(is_slow);
        else
            return strerror(errno);
    }
    for (long waited = 0;;) {
        if (ioctl(connection, TIOCOUTQ, &unacknowledged) < 0)
            return strerror(errno);
        const int pause = waited < LONGEST_BETWEEN_LOOKS ? (int)waited + 1 : LONGEST_BETWEEN_LOOKS;
        const char *cause = await_failure(unacknowledged ? pause : 0);

        if (cause || !unacknowledged)
            return cause;
        if ((waited += pause) >= STALL)
            complain(is_slow);
    }
}

static void disconnect(void)
{
    close(connection);
    connection = -1;
}

/* Returns why it has failed, or NULL. */
static const char *try_to_deliver(void)
{
    const char *cause = connection < 0 ? NULL : await_failure(0);

    if (cause && !uses_tcp)
        printf("some of the last lines have not reached %s: %s\n", server, cause);
    if (cause)
        disconnect();
    const bool is_new = connection < 0;

    if (is_new)
        connection = service_connect(server, "514", uses_tcp ? SOCK_STREAM : SOCK_DGRAM, &cause);
    if (connection < 0)
        return cause;
    cause = uses_tcp ? send_stream() : send_datagrams(is_new);
    if (cause)
        disconnect();
    return cause;
}

void outbox_deliver(void)
{
    int64_t pause = FIRST_PAUSE;

    if (!count)
        return;
    for (const char *cause; (cause = try_to_deliver());
         pause += pause < LONGEST_PAUSE ? pause : 0) {
        complain(cause);
        service_sleep(pause * MILLISECOND);
    }
    if (complaint)
        printf("%s takes lines now\n", server);
    complaint = NULL;
    count = 0;
}

void outbox_add(const struct message *message)
{
    char text[MESSAGE_BYTES];

    if (count == MOST_MESSAGES)
        outbox_deliver();
    const size_t length = message_write(text, message);
    size_t end = starts[count];

    /* RFC 6587's octet counting. */
    if (uses_tcp)
        end += snprintf(bytes + end, COUNT_BYTES, "%zu ", length);
    memcpy(bytes + end, text, length);
    starts[++count] = end + length;
}

size_t outbox_count(void)
{
    return count;
}
