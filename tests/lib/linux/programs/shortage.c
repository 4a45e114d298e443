/* Uses an instance's memory up in several ways, as its first process, and checks that it recovers.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

#include "raw.h"
#include "tests/lib/libc/check.h"

enum {
    /* What the library OS may keep for reuse. */
    SLACK = 80 * PAGE,
};

static char *program;

static long free_bytes(void)
{
    struct sysinfo facts;

    CHECK(sysinfo(&facts) == 0);
    return (long)facts.freeram * facts.mem_unit;
}

static pid_t start(const char *name, void (*body)(void))
{
    const pid_t child = fork();

    if (child == 0) {
        prctl(PR_SET_NAME, name);
        body();
        _exit(0);
    }
    return child;
}

static int status_of(pid_t child)
{
    int status = -1;

    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

static void *touch(void *pages)
{
    return memset(map((long)pages, READ_WRITE), 1, (long)pages * PAGE);
}

static void run_again(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, touch, (void *)8) == 0 && pthread_join(thread, NULL) == 0);
    memset(mmap(NULL, 4 * PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1, 4 * PAGE);
    execl(program, program, "return", NULL);
    _exit(1);
}

static void forks_and_programs(void)
{
    long level = 0;

    /* Each round would lose a page or more, if it lost any. */
    for (int round = 0; round < 60; round++) {
        CHECK(status_of(start("again", run_again)) == 0);
        level = round == 9 ? free_bytes() : level;
    }
    CHECK(free_bytes() >= level - 16 * PAGE);
}

static void touch_all(void)
{
    touch((void *)(1L << 18));
}

static void share_all(void)
{
    memset(mmap(NULL, 1L << 30, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1, 1L << 30);
}

static void read_into_all(void)
{
    char *pages = map(1L << 18, READ_WRITE);

    for (const int zeros = open("/dev/zero", O_RDONLY);; pages += 64 * PAGE)
        CHECK(read(zeros, pages, 64 * PAGE) == 64 * PAGE);
}

static void gluttons(void)
{
    CHECK(status_of(start("toucher", touch_all)) == SIGKILL);
    CHECK(status_of(start("sharer", share_all)) == SIGKILL);
    CHECK(status_of(start("reader", read_into_all)) == SIGKILL);
}

static long most_pages;
static pthread_mutex_t *mutex;

static void hoard(void)
{
    CHECK(pthread_mutex_lock(mutex) == 0);
    touch((void *)(most_pages * 3 / 4));
    (void)raise(SIGSTOP);
}

static void need_half(void)
{
    touch((void *)(most_pages / 2));
}

static void the_largest_goes(void)
{
    pthread_mutexattr_t robust;

    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
    mutex = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutex_init(mutex, &robust);
    most_pages = free_bytes() / PAGE;
    const pid_t hoarder = start("hoarder", hoard);

    CHECK(waitpid(hoarder, NULL, WUNTRACED) == hoarder);
    CHECK(status_of(start("modest", need_half)) == 0);
    CHECK(status_of(hoarder) == SIGKILL);
    CHECK(pthread_mutex_trylock(mutex) == EOWNERDEAD);
    CHECK(pthread_mutex_consistent(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
}

static void read_half(void)
{
    const long bytes = most_pages / 2 * PAGE;

    CHECK(read(open("/dev/zero", O_RDONLY), map(most_pages, READ_WRITE), bytes) == bytes);
}

/* A copy cannot wait for it to end. */
static void the_largest_goes_in_a_call(void)
{
    const pid_t hoarder = start("hoarder", hoard);

    CHECK(waitpid(hoarder, NULL, WUNTRACED) == hoarder);
    CHECK(status_of(start("modest", read_half)) == 0);
    CHECK(status_of(hoarder) == SIGKILL);
}

static void read_much(void)
{
    const volatile char *pages = map(2 * most_pages, READ_WRITE);

    for (long page = 0; page < 2 * most_pages; page++)
        CHECK(pages[page * PAGE] == 0);
}

static void zeros_are_free(void)
{
    CHECK(status_of(start("zeros", read_much)) == 0);
}

static void write_past_the_room(void)
{
    const int file = open("/tmp/full", O_RDWR);

    CHECK(ftruncate(file, 1L << 30) == 0);
    memset(mmap(NULL, 1L << 30, READ_WRITE, MAP_SHARED, file, 0), 1, 1L << 30);
}

static void full_files(void)
{
    static char block[16 * PAGE];
    const int file = open("/tmp/full", O_WRONLY | O_CREAT, 0600);

    while (write(file, block, sizeof block) > 0)
        continue;
    CHECK(errno == ENOSPC);
    CHECK(status_of(start("again", run_again)) == 0);
    CHECK((status_of(start("mapper", write_past_the_room)) & 0x7f) == SIGBUS);
    CHECK(close(file) == 0 && unlink("/tmp/full") == 0);
}

static int refusals[2];

static void multiply(void)
{
    for (;;) {
        const pid_t child = fork();

        if (child < 0 && write(refusals[1], &errno, sizeof errno) > 0)
            pause();
        else if (child == 0)
            touch((void *)4);
    }
}

static void fork_bomb(void)
{
    int error;

    CHECK(pipe(refusals) == 0 && start("bomb", multiply) > 0);
    for (int i = 0; i < 10; i++)
        CHECK(read(refusals[0], &error, sizeof error) > 0 && (error == ENOMEM || error == EAGAIN));
    CHECK(kill(-1, SIGKILL) == 0);
    while (wait(NULL) > 0)
        continue;
    CHECK(close(refusals[0]) == 0 && close(refusals[1]) == 0);
    CHECK(status_of(start("again", run_again)) == 0);
}

static void *rest(void *unused)
{
    return pause() ? NULL : unused;
}

static void make_threads(void)
{
    pthread_t thread;
    int error;

    while (!(error = pthread_create(&thread, NULL, rest, NULL)))
        continue;
    CHECK(error == EAGAIN);
}

static void thread_bomb(void)
{
    CHECK(status_of(start("threads", make_threads)) == 0);
}

static void split_ranges(void)
{
    char *pages = map(1L << 18, PROT_NONE);

    while (mprotect(pages += 2 * PAGE, PAGE, PROT_READ) == 0)
        continue;
    _exit(errno != ENOMEM);
}

/* They come out of the library OS's own memory, to the last page. */
static void many_ranges(void)
{
    const int status = status_of(start("splitter", split_ranges));

    CHECK(status == 0 || status == SIGKILL);
}

static void fill_pipes(void)
{
    static char block[16 * PAGE];
    int ends[2];

    /* So that it has more than the first process. */
    touch((void *)64);
    while (pipe2(ends, O_NONBLOCK) == 0 && write(ends[1], block, sizeof block) > 0)
        continue;
    (void)raise(SIGSTOP);
}

/* The few pages that are taken from it at once are not enough. */
static void full_pipes(void)
{
    const pid_t plumber = start("plumber", fill_pipes);

    CHECK(waitpid(plumber, NULL, WUNTRACED) == plumber);
    munmap(touch((void *)256), 256 * PAGE);
    CHECK(kill(plumber, 0) < 0 || status_of(plumber) == SIGKILL);
}

#define LEVEL(test) (RUN(test), CHECK(free_bytes() > level - SLACK))

int main(int count, char **words)
{
    const long level = free_bytes();

    if (count > 1)
        return 0;
    /* Anywhere else, it would harm others. */
    CHECK(getpid() == 1);
    program = words[0];
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    LEVEL(forks_and_programs);
    LEVEL(gluttons);
    LEVEL(the_largest_goes);
    LEVEL(the_largest_goes_in_a_call);
    LEVEL(zeros_are_free);
    LEVEL(full_files);
    LEVEL(fork_bomb);
    LEVEL(thread_bomb);
    LEVEL(many_ranges);
    LEVEL(full_pipes);
    touch_all();
    return 1;
}
