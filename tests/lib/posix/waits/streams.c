/* Many threads on one pipe, socket or counter: nothing is lost, torn or left unattended. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests.h"

enum {
    THREADS = 4,
    RECORDS = 100,
    RECORD_BYTES = 3000,
    STREAM_BYTES = 1 << 20
};

static int ends[2];

static void *write_records(void *mark)
{
    char record[RECORD_BYTES];

    memset(record, (int)(intptr_t)mark, sizeof record);
    for (int i = 0; i < RECORDS; i++)
        CHECK(write(ends[1], record, sizeof record) == sizeof record);
    return NULL;
}

static void *count_records(void *unused)
{
    char record[RECORD_BYTES];
    intptr_t count = 0;

    (void)unused;
    for (ssize_t got; (got = read(ends[0], record, sizeof record)) != 0; count++)
        CHECK(got == sizeof record && memcmp(record, record + 1, sizeof record - 1) == 0);
    return (void *)count;
}

static void pass_records(void)
{
    pthread_t readers[THREADS], writers[THREADS];
    intptr_t count = 0;

    for (int i = 0; i < THREADS; i++)
        readers[i] = start(count_records, 0);
    for (int i = 0; i < THREADS; i++)
        writers[i] = start(write_records, 'a' + i);
    for (int i = 0; i < THREADS; i++)
        join(writers[i]);
    CHECK(close(ends[1]) == 0);
    for (int i = 0; i < THREADS; i++)
        count += join(readers[i]);
    CHECK(count == (intptr_t)THREADS * RECORDS && close(ends[0]) == 0);
}

static void records_stay_whole_in_a_pipe(void)
{
    CHECK(pipe(ends) == 0);
    pass_records();
}

static void records_stay_whole_in_a_socket(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    pass_records();
}

static char sent[STREAM_BYTES], received[STREAM_BYTES];

static void *send_all(void *unused)
{
    (void)unused;
    return (void *)write(ends[1], sent, sizeof sent);
}

static void one_write_outgrows_the_buffer(void)
{
    for (size_t i = 0; i < sizeof sent; i++)
        sent[i] = (char)(i % 251);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pthread_t sender = start(send_all, 0);

    CHECK(recv(ends[0], received, sizeof received, MSG_WAITALL) == sizeof received);
    CHECK(join(sender) == sizeof sent && memcmp(sent, received, sizeof sent) == 0);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void *take_one(void *counter)
{
    eventfd_t value = 0;

    CHECK(eventfd_read((int)(intptr_t)counter, &value) == 0);
    return (void *)value;
}

static void one_write_serves_every_waiter(void)
{
    int counter = eventfd(0, EFD_SEMAPHORE);
    pthread_t takers[THREADS];

    for (int i = 0; i < THREADS; i++)
        takers[i] = start(take_one, counter);
    sched_yield();
    CHECK(eventfd_write(counter, THREADS) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(join(takers[i]) == 1);
    CHECK(close(counter) == 0);
}

static struct sockaddr_un door;
static socklen_t door_bytes = sizeof door;

static void *knock(void *unused)
{
    (void)unused;
    for (int i = 0; i < RECORDS; i++) {
        int client = socket(AF_UNIX, SOCK_STREAM, 0);

        CHECK(connect(client, (struct sockaddr *)&door, door_bytes) == 0);
        CHECK(write(client, "k", 1) == 1 && close(client) == 0);
    }
    return NULL;
}

static void *answer(void *listener)
{
    for (int i = 0; i < RECORDS; i++) {
        int server = accept((int)(intptr_t)listener, NULL, NULL);
        char text[2];

        CHECK(recv(server, text, 2, MSG_WAITALL) == 1 && close(server) == 0);
    }
    return NULL;
}

static void a_short_backlog_makes_clients_wait(void)
{
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    pthread_t threads[2 * THREADS];

    door.sun_family = AF_UNIX;
    CHECK(bind(listener, (struct sockaddr *)&door, sizeof door.sun_family) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&door, &door_bytes) == 0);
    CHECK(listen(listener, 0) == 0);
    for (int i = 0; i < 2 * THREADS; i++)
        threads[i] = start(i < THREADS ? knock : answer, listener);
    for (int i = 0; i < 2 * THREADS; i++)
        join(threads[i]);
    CHECK(close(listener) == 0);
}

static void descriptors_are_the_lowest_under_the_limit(void)
{
    enum {
        LIMIT = 1000
    };
    struct rlimit before;

    CHECK(getrlimit(RLIMIT_NOFILE, &before) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, before.rlim_max}) == 0);
    for (int expected = 3; expected < LIMIT; expected++)
        CHECK(dup(1) == expected);
    CHECK_FAILS(dup(1), EMFILE);
    CHECK_FAILS(dup2(1, LIMIT), EBADF);
    CHECK(close(700) == 0);
    CHECK_FAILS(pipe(ends), EMFILE);
    CHECK(close(70) == 0 && pipe(ends) == 0 && ends[0] == 70 && ends[1] == 700);
    for (int each = 3; each < LIMIT; each++)
        CHECK(close(each) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &before) == 0);
}

static void standard_output_can_be_redirected(void)
{
    int saved = dup(STDOUT_FILENO);
    char text[8] = "";

    CHECK(fflush(stdout) == 0 && pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) == STDOUT_FILENO);
    CHECK(printf("hidden") == 6 && fflush(stdout) == 0);
    CHECK(dup2(saved, STDOUT_FILENO) == STDOUT_FILENO && close(saved) == 0 && close(ends[1]) == 0);
    CHECK(read(ends[0], text, sizeof text) == 6 && strcmp(text, "hidden") == 0);
    CHECK(read(ends[0], text, sizeof text) == 0 && close(ends[0]) == 0);
}

void test_streams(void)
{
    RUN(records_stay_whole_in_a_pipe);
    RUN(records_stay_whole_in_a_socket);
    RUN(one_write_outgrows_the_buffer);
    RUN(one_write_serves_every_waiter);
    RUN(a_short_backlog_makes_clients_wait);
    RUN(descriptors_are_the_lowest_under_the_limit);
    RUN(standard_output_can_be_redirected);
}
