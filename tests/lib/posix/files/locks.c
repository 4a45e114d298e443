#include <sched.h>
#include <sys/file.h>

#include "tests.h"

static int lock(int file, int command, short type, off_t start, off_t length)
{
    return fcntl(file, command, &(struct flock){.l_type = type, .l_start = start, .l_len = length});
}

/* What keeps a description from writing at that byte. */
static bool meets(int file, off_t at, short type, off_t start, off_t length)
{
    struct flock found = {.l_type = F_WRLCK, .l_start = at, .l_len = 1};

    CHECK(fcntl(file, F_OFD_GETLK, &found) == 0);
    return found.l_type == type &&
           (type == F_UNLCK || (found.l_start == start && found.l_len == length));
}

static void record_locks_split_and_merge(void)
{
    int file = open("locked", O_CREAT | O_RDWR, 0600), other = open("locked", O_RDONLY);

    CHECK(lock(file, F_SETLK, F_WRLCK, 10, 0) == 0 && lock(file, F_SETLK, F_RDLCK, 30, -10) == 0);
    CHECK(meets(other, 9, F_UNLCK, 0, 0) && meets(other, 19, F_WRLCK, 10, 10));
    CHECK(meets(other, 20, F_RDLCK, 20, 10) && meets(other, 30, F_WRLCK, 30, 0));
    CHECK_FAILS(lock(other, F_OFD_SETLK, F_RDLCK, 20, 11), EAGAIN);
    CHECK_FAILS(lock(other, F_SETLK, F_WRLCK, 0, 1), EBADF);
    CHECK_FAILS(lock(file, F_SETLK, F_WRLCK, INT64_MAX, 2), EOVERFLOW);
    CHECK(lock(file, F_SETLK, F_WRLCK, 20, 10) == 0 && meets(other, 25, F_WRLCK, 10, 0));
    CHECK(close(open("locked", O_PATH)) == 0 && meets(other, 25, F_WRLCK, 10, 0));
    CHECK(lock(file, F_OFD_SETLK, F_WRLCK, 0, 5) == 0);
    CHECK(close(dup(other)) == 0 && meets(other, 25, F_UNLCK, 0, 0));
    CHECK(meets(other, 0, F_WRLCK, 0, 5) && flock(other, LOCK_EX | LOCK_NB) == 0);
    CHECK_FAILS(flock(file, LOCK_SH | LOCK_NB), EWOULDBLOCK);
    CHECK(close(file) == 0 && meets(other, 0, F_UNLCK, 0, 0) && close(other) == 0);
}

enum {
    COUNTERS = 3,
    ROUNDS = 50
};

static void *count(void *uses_flock)
{
    for (int i = 0; i < ROUNDS; i++) {
        int file = open("counter", O_CREAT | O_RDWR, 0600), value = 0;

        CHECK((uses_flock ? flock(file, LOCK_EX) : lock(file, F_OFD_SETLKW, F_WRLCK, 0, 4)) == 0);
        CHECK(read(file, &value, sizeof(value)) >= 0 && sched_yield() == 0);
        value++;
        CHECK(pwrite(file, &value, sizeof(value), 0) == sizeof(value) && close(file) == 0);
    }
    return NULL;
}

static void threads_wait_for_locks(void)
{
    for (int kind = 0; kind < 2; kind++) {
        pthread_t threads[COUNTERS];
        int value = 0;

        for (int i = 0; i < COUNTERS; i++)
            CHECK(!pthread_create(&threads[i], NULL, count, kind ? threads : NULL));
        for (int i = 0; i < COUNTERS; i++)
            CHECK(!pthread_join(threads[i], NULL));
        int file = open("counter", O_RDONLY);

        CHECK(read(file, &value, sizeof(value)) == sizeof(value) && value == COUNTERS * ROUNDS);
        CHECK(close(file) == 0 && unlink("counter") == 0);
    }
}

void test_locks(void)
{
    RUN(record_locks_split_and_merge);
    RUN(threads_wait_for_locks);
}
