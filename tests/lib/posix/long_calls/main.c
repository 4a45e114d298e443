/* Under icount, where a nanosecond is an instruction. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

enum {
    BYTES = 4 << 20,
    PERIOD = 100000,
    SECOND = 1000000000,
};

static char buffer[BYTES];
static int channel[2], large, small;
static void (*_Atomic chore)(void);
static atomic_long worst_delay;

static long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void *be_urgent(void *unused)
{
    for (;;) {
        const long due = now() + PERIOD;

        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){due / SECOND, due % SECOND}, NULL);
        chore();
        if (now() - due > worst_delay)
            worst_delay = now() - due;
    }
    return unused;
}

static void use_a_pipe_and_another_file(void)
{
    char byte;

    CHECK(write(channel[1], "x", 1) == 1 && read(channel[0], &byte, 1) == 1);
    CHECK(pwrite(small, buffer, 10000, 0) == 10000);
}

#define MEASURE(name, condition)                                                                   \
    do {                                                                                           \
        const long start = now();                                                                  \
                                                                                                   \
        worst_delay = 0;                                                                           \
        CHECK(condition);                                                                          \
        printf("%s delays by %ld, and takes %ld\n", name, worst_delay, now() - start);             \
    } while (0)

static long free_pages(void)
{
    struct statvfs room;

    CHECK(statvfs("/", &room) == 0);
    return (long)room.f_bfree;
}

static void measure_delays(void)
{
    const int copy = open("/tmp", O_RDWR | O_TMPFILE, 0600);
    const long before = free_pages();

    MEASURE("write", write(large, buffer, BYTES) == BYTES);
    MEASURE("read", pread(large, buffer, BYTES, 0) == BYTES);
    MEASURE("copy", copy_file_range(large, &(off_t){0}, copy, NULL, BYTES, 0) == BYTES);
    MEASURE("punch", fallocate(copy, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, BYTES) == 0);
    MEASURE("sendfile", sendfile(copy, large, &(off_t){0}, BYTES) == BYTES);
    MEASURE("truncate", ftruncate(large, 0) == 0);
    MEASURE("fallocate", fallocate(copy, 0, 0, BYTES) == 0);
    MEASURE("close", close(copy) == 0);
    MEASURE("zero", read(open("/dev/zero", O_RDONLY), buffer, BYTES) == BYTES);
    MEASURE("random", read(open("/dev/urandom", O_RDONLY), buffer, BYTES / 16) == BYTES / 16);
    CHECK(before - free_pages() < 100);
}

static void append_a_mark(void)
{
    CHECK(write(large, "!", 1) == 1);
}

static void check_that_a_write_stays_whole(void)
{
    memset(buffer, 'a', BYTES);
    chore = append_a_mark;
    CHECK(write(large, buffer, BYTES) == BYTES);
    chore = use_a_pipe_and_another_file;

    const long size = lseek(large, 0, SEEK_END);
    char *all = mmap(NULL, size, PROT_READ, MAP_SHARED, large, 0);

    CHECK(size > BYTES && all != MAP_FAILED);
    CHECK(memcmp(memchr(all, 'a', size), buffer, BYTES) == 0);
    CHECK(munmap(all, size) == 0 && ftruncate(large, 0) == 0);
}

static volatile char *mapped;

static void map_and_mark(void)
{
    chore = use_a_pipe_and_another_file;
    mapped = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, large, 0);
    CHECK(mapped != MAP_FAILED);
    mapped[BYTES - 1] = '!';
}

static void check_a_mapping_that_comes_midway(void)
{
    struct stat status;

    CHECK(ftruncate(large, BYTES) == 0);
    chore = map_and_mark;
    CHECK(fallocate(large, 0, 0, BYTES) == 0 && mapped);
    CHECK(pread(large, buffer, 1, BYTES - 1) == 1 && buffer[0] == '!');
    CHECK(fstat(large, &status) == 0 && status.st_blocks == BYTES / 512);
    CHECK(munmap((void *)mapped, BYTES) == 0);

    mapped = NULL;
    CHECK(pwrite(large, memset(buffer, 'a', BYTES), BYTES, 0) == BYTES);
    chore = map_and_mark;
    CHECK(fallocate(large, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, BYTES) == 0 && mapped);
    CHECK(mapped[0] == 0 && mapped[BYTES - 2] == 0);
}

int main(void)
{
    pthread_t urgent;

    large = open("/tmp/large", O_RDWR | O_CREAT, 0600);
    small = open("/tmp/small", O_RDWR | O_CREAT, 0600);
    CHECK(pipe(channel) == 0);
    chore = use_a_pipe_and_another_file;
    use_a_pipe_and_another_file();
    CHECK(pthread_create(&urgent, NULL, be_urgent, NULL) == 0);
    CHECK(pthread_setschedparam(pthread_self(), SCHED_FIFO,
                                &(struct sched_param){.sched_priority = 1}) == 0);
    measure_delays();
    CHECK(lseek(large, 0, SEEK_SET) == 0);
    check_that_a_write_stays_whole();
    check_a_mapping_that_comes_midway();
    puts("all passed");
    return 0;
}
