/* Prints "NAME: ok" or "NAME: FAILED" for each promise of the memcached interface. */
#include <errno.h>
#include <interfaces/memcached.h>
#include <interfaces/owner.h>
#include <stdio.h>
#include <string.h>

enum {
    REGION_BYTES = 128 << 10,
    CLIENT_LIMIT = 8,
    SERVER_LIMIT = 16 - 3,
};

static struct janus_region region;
static char *bytes;
static uint32_t consumed;
static uint32_t produced;

static void report(const char *name, bool holds)
{
    printf("%s: %s\n", name, holds ? "ok" : "FAILED");
}

static uint64_t open_kind(uint32_t kind)
{
    uint64_t connection = 0;

    memcached_open(kind, region.id, &connection);
    return connection;
}

static long exchange(uint64_t connection, uint32_t offset, uint32_t length, uint32_t room)
{
    return memcached_exchange(connection, offset, length, room, &consumed, &produced);
}

static long say(uint64_t connection, const char *text, uint32_t room)
{
    strcpy(bytes, text);
    return exchange(connection, 0, (uint32_t)strlen(text), room);
}

static void try_anothers(void)
{
    uint64_t theirs = 0;
    uint32_t their_region = 0;
    uint64_t unused;

    owner_reveal(&theirs, &their_region);
    report("another's connection", say(theirs, "quit\r\n", 100) == -EBADF &&
                                       memcached_finish(theirs) == -EBADF &&
                                       memcached_close(theirs) == -EBADF && owner_answers() == 1);
    report("another's region", memcached_open(MEMCACHED_STREAM, their_region, &unused) == -EFAULT);
}

static void try_bad_arguments(void)
{
    uint64_t closed = open_kind(MEMCACHED_STREAM);
    memcached_close(closed);
    uint64_t stream = open_kind(MEMCACHED_STREAM);
    uint64_t datagrams = open_kind(MEMCACHED_DATAGRAMS);
    uint64_t unused;

    report("closed connection", (uint32_t)closed == (uint32_t)stream &&
                                    say(closed, "mn\r\n", 100) == -EBADF &&
                                    memcached_close(closed) == -EBADF);
    report("invented connection",
           say(0, "mn\r\n", 100) == -EBADF && say(UINT64_MAX, "mn\r\n", 100) == -EBADF);
    report("unknown kind", memcached_open(2, region.id, &unused) == -EINVAL);
    report("bytes outside the region", exchange(stream, REGION_BYTES - 3, 4, 0) == -EFAULT &&
                                           exchange(stream, REGION_BYTES - 8, 4, 5) == -EFAULT &&
                                           exchange(stream, UINT32_MAX, 4, 4) == -EFAULT);
    report("too many bytes", exchange(stream, 0, UINT32_MAX, 1) == -EMSGSIZE &&
                                 exchange(stream, 0, 1, UINT32_MAX) == -EMSGSIZE &&
                                 exchange(datagrams, 0, 100000, 0) == -EMSGSIZE);
    report("finishing datagrams", memcached_finish(datagrams) == -EINVAL);
    memcached_close(stream);
    memcached_close(datagrams);
}

static void try_little_room(void)
{
    static const char expected[] = "STORED\r\nVALUE k 0 5\r\nhello\r\nEND\r\n";
    uint64_t stream = open_kind(MEMCACHED_STREAM);
    char reply[sizeof expected] = "";
    long status = say(stream, "set k 0 0 5\r\nhello\r\nget k\r\n", 0);

    for (size_t i = 0; status == MEMCACHED_MORE && i < sizeof expected - 1; i++) {
        status = exchange(stream, 0, 0, 1);
        reply[i] = bytes[0];
    }
    report("a reply byte by byte", status == MEMCACHED_IDLE && strcmp(reply, expected) == 0);

    report("finishing a stream", memcached_finish(stream) == 0 &&
                                     say(stream, "mn\r\n", 100) == -EPIPE &&
                                     say(stream, "", 100) == MEMCACHED_ENDED);
    memcached_close(stream);
}

static void try_limits(void)
{
    uint64_t last = 0;
    unsigned count = 0;
    uint32_t owners = 0;
    int32_t refusal = 0;
    long status;

    while ((status = memcached_open(MEMCACHED_STREAM, region.id, &last)) == 0)
        count++;
    report("client's limit", count == CLIENT_LIMIT && status == -EMFILE);
    report("closing makes room", memcached_close(last) == 0 && open_kind(MEMCACHED_STREAM) != 0);
    owner_open_all(&owners, &refusal);
    report("server's limit", count + 1 + owners == SERVER_LIMIT && refusal == -ENFILE);
}

int main(void)
{
    if (memcached_share(REGION_BYTES, &region) < 0)
        return 1;
    bytes = region.base;
    try_anothers();
    try_bad_arguments();
    try_little_room();
    try_limits();
    return 0;
}
