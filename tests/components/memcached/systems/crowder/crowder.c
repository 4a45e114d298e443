/* Leaves replies unread until memcached is short of room, and then sees what still runs. */
#include <err.h>
#include <interfaces/memcached.h>
#include <janus.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROOM = MEMCACHED_DATAGRAM_ROOM,
    VALUE_BYTES = 3000,
    MOST_HOLDERS = 500,
    RACES = 1000, /* that each of the two requests must win */
    MOST_RACES = 1000000,
    RACED_OFFSET = 8192,
};

#define FRAME "\x12\x34\0\0\0\1\0\0"
#define MANY_KEYS "get k k k k k k k k k k k k k k k k k k k k\r\n"
/* Of a text that may hold zeros. */
#define BYTES(text) text, sizeof(text) - 1

static struct janus_region region;
static uint64_t holders[MOST_HOLDERS];
static unsigned holder_count;
static uint32_t produced;
static char *reply;
static atomic_bool is_racing = true;

static void check(const char *promise, bool holds)
{
    printf("%s: %s\n", promise, holds ? "ok" : "BROKEN");
}

static uint64_t open_kind(uint32_t kind)
{
    uint64_t connection = 0;

    if (memcached_open(kind, region.id, &connection) < 0)
        errx(EXIT_FAILURE, "cannot open a connection");
    return connection;
}

static long ask(uint64_t connection, const char *request, uint32_t length, uint32_t room)
{
    reply = (char *)memcpy(region.base, request, length) + length;
    return memcached_exchange(connection, 0, length, room, &(uint32_t){0}, &produced);
}

static bool datagram_starts(const char *words)
{
    const uint32_t header = sizeof(uint16_t) + sizeof FRAME - 1;

    return produced >= header + strlen(words) && memcmp(reply + sizeof(uint16_t), FRAME, 2) == 0 &&
           memcmp(reply + header, words, strlen(words)) == 0;
}

static void store(void)
{
    char request[VALUE_BYTES + 32];
    int length = sprintf(request, "set k 0 0 %d\r\n%0*d\r\n", VALUE_BYTES, VALUE_BYTES, 0);

    ask(open_kind(MEMCACHED_STREAM), request, (uint32_t)length, ROOM);
}

static void fill(void)
{
    for (; holder_count < MOST_HOLDERS; holder_count++) {
        holders[holder_count] = open_kind(MEMCACHED_STREAM);
        if (ask(holders[holder_count], BYTES(MANY_KEYS), 0) == MEMCACHED_LATER) {
            memcached_close(holders[holder_count]);
            return;
        }
    }
    errx(EXIT_FAILURE, "room never ran short");
}

/* Or memcached would close them as stalled, and have room again. */
static void keep_holders_moving(void)
{
    static uint64_t next_time;

    if (janus_now() < next_time)
        return;
    next_time = janus_now() + 1000000000;
    for (unsigned i = 0; i < holder_count; i++)
        ask(holders[i], "", 0, 1);
}

static void *change_the_request(void *unused)
{
    volatile uint64_t *keys = (uint64_t *)((char *)region.base + RACED_OFFSET);
    uint64_t one, several;

    memcpy(&one, "get kkkk", sizeof one);
    memcpy(&several, "get k k ", sizeof several);
    while (is_racing) {
        *keys = one;
        *keys = several;
    }
    return unused;
}

/* The single key is absent, so a value means that the other request ran. */
static void race(void)
{
    static const char line[] = "get kkkkk\r\n";
    char *raced = memcpy((char *)region.base + RACED_OFFSET, line, sizeof line);
    unsigned served = 0, waited = 0, wrong = 0;
    pthread_t changer;

    janus_create_threads_on(1);
    if (pthread_create(&changer, NULL, change_the_request, NULL) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
    for (int i = 0; i < MOST_RACES && (served < RACES || waited < RACES); i++) {
        uint64_t stream = open_kind(MEMCACHED_STREAM);
        long status =
            memcached_exchange(stream, RACED_OFFSET, strlen(line), ROOM, &(uint32_t){0}, &produced);

        if (status == MEMCACHED_LATER)
            waited++;
        else if (strncmp(raced + strlen(line), "END\r\n", produced) == 0)
            served++;
        else
            wrong++;
        memcached_close(stream);
        keep_holders_moving();
    }
    is_racing = false;
    pthread_join(changer, NULL);
    check("a request that changes is judged by its copy",
          wrong == 0 && served >= RACES && waited >= RACES);
}

static void send_datagrams(void)
{
    uint64_t first = open_kind(MEMCACHED_DATAGRAMS), second = open_kind(MEMCACHED_DATAGRAMS);

    check("one long reply to a datagram is held",
          ask(first, BYTES(FRAME MANY_KEYS), ROOM) == MEMCACHED_MORE && datagram_starts("VALUE k"));
    check("a second is refused in words, once there is room for them",
          ask(second, BYTES(FRAME MANY_KEYS), 0) == MEMCACHED_MORE && produced == 0 &&
              ask(second, "", 0, ROOM) == MEMCACHED_IDLE &&
              datagram_starts("SERVER_ERROR out of memory reading request\r\n"));
    check("a datagram for one key is served",
          ask(second, BYTES(FRAME "get k\r\n"), ROOM) == MEMCACHED_MORE &&
              datagram_starts("VALUE k") && ask(second, "", 0, 2 * ROOM) == MEMCACHED_IDLE);
    check("it cannot hold more by what follows",
          ask(second, BYTES(FRAME "get k\r\n" MANY_KEYS), 0) == MEMCACHED_IDLE);
    memcached_close(first);
    check("the next long one is served",
          ask(second, BYTES(FRAME MANY_KEYS), ROOM) == MEMCACHED_MORE && datagram_starts("VALUE"));
    memcached_close(second);
}

int main(void)
{
    if (memcached_share((size_t)2 * RACED_OFFSET, &region) < 0)
        return EXIT_FAILURE;
    store();
    fill();
    send_datagrams();
    race();
    return 0;
}
