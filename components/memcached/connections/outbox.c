#include "outbox.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum {
    OUTBOX_BYTES = 64 << 10,
};

struct outbox {
    size_t used;
    char bytes[OUTBOX_BYTES];
};

static pthread_mutex_t outbox_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t outbox_collected = PTHREAD_COND_INITIALIZER;

static ssize_t append(struct connection *connection, const void *bytes, size_t size)
{
    if (!connection->outbox)
        connection->outbox = calloc(1, sizeof(struct outbox));

    struct outbox *outbox = connection->outbox;
    if (!outbox || outbox->used == OUTBOX_BYTES) {
        errno = outbox ? EAGAIN : ENOMEM;
        return -1;
    }
    size = MIN(size, OUTBOX_BYTES - outbox->used);
    memcpy(outbox->bytes + outbox->used, bytes, size);
    outbox->used += size;
    return (ssize_t)size;
}

ssize_t outbox_write(conn *upstream, void *bytes, size_t size)
{
    pthread_mutex_lock(&outbox_lock);
    ssize_t written = append(&connections[upstream->sfd], bytes, size);
    pthread_mutex_unlock(&outbox_lock);
    return written;
}

bool outbox_collect(struct connection *connection)
{
    struct transfer *transfer = &connection->transfer;
    bool empty = true;

    pthread_mutex_lock(&outbox_lock);
    struct outbox *outbox = connection->outbox;
    if (outbox) {
        size_t size = MIN(outbox->used, transfer->room_left);

        memcpy(transfer->output, outbox->bytes, size);
        transfer->output += size;
        transfer->room_left -= size;
        outbox->used -= size;
        memmove(outbox->bytes, outbox->bytes + size, outbox->used);
        empty = outbox->used == 0;
        pthread_cond_broadcast(&outbox_collected);
    }
    pthread_mutex_unlock(&outbox_lock);
    return empty;
}

void outbox_free(struct connection *connection)
{
    free(connection->outbox);
    connection->outbox = NULL;
}

static int count_ready(struct pollfd *requests, nfds_t count)
{
    int ready = 0;

    for (struct pollfd *request = requests; request < requests + count; request++) {
        const struct connection *connection = &connections[request->fd];
        bool has_room = !connection->outbox || connection->outbox->used < OUTBOX_BYTES;
        int possible = (connection->finished ? POLLIN : 0) | (has_room ? POLLOUT : 0);

        request->revents =
            (short)((request->events & possible) | (connection->owner == 0 ? POLLHUP : 0));
        ready += request->revents != 0;
    }
    return ready;
}

/* Both background threads call this in a loop, so it may return early. */
int poll(struct pollfd *requests, nfds_t count, int milliseconds)
{
    pthread_mutex_lock(&outbox_lock);
    int ready = count_ready(requests, count);
    if (ready == 0 && milliseconds != 0) {
        struct timespec deadline = {.tv_sec = time(NULL) + 1 + milliseconds / 1000};

        pthread_cond_timedwait(&outbox_collected, &outbox_lock, &deadline);
        ready = count_ready(requests, count);
    }
    pthread_mutex_unlock(&outbox_lock);
    return ready;
}
