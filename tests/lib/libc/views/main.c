/* Mappings of files, on Janus and on Linux. Its folder has "pages", "small" and "large". */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe.h"
#include "tests/lib/libc/check.h"

enum {
    USABLE = PROT_READ | PROT_WRITE,
    LARGE = 16 << 20, /* more than the component's memory */
};

static char *map(int file, size_t pages, int protection, int type)
{
    char *start = mmap(NULL, pages * PAGE, protection, type, file, 0);

    CHECK(start != MAP_FAILED);
    return start;
}

static void bad_requests_are_refused(void)
{
    const int reading = open("pages", O_RDONLY), writing = open("pages", O_WRONLY);
    const int folder = open(".", O_RDONLY);
    char *shown = map(reading, 1, PROT_READ, MAP_SHARED);

    CHECK_FAILS(mmap(NULL, PAGE, USABLE, MAP_SHARED, reading, 0), EACCES);
    CHECK_FAILS(mprotect(shown, PAGE, USABLE), EACCES);
    CHECK_FAILS(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, writing, 0), EACCES);
    CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, folder, 0), ENODEV);
    CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, 999, 0), EBADF);
    CHECK_FAILS(mmap(NULL, 0, PROT_READ, MAP_SHARED, reading, 0), EINVAL);
    CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, reading, 1), EINVAL);
    CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, reading, -4096), EOVERFLOW);
    CHECK_FAILS(mmap(shown, PAGE, PROT_READ, MAP_FIXED, reading, 0), EINVAL);
    CHECK_FAILS(mmap(shown, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED_NOREPLACE, reading, 0), EEXIST);
    CHECK(munmap(shown, PAGE) == 0 && close(reading) + close(writing) + close(folder) == 0);
}

static void a_large_file_is_mapped_without_a_copy(void)
{
    const int file = open("large", O_RDONLY);

    for (int type = MAP_SHARED; type <= MAP_PRIVATE; type++) {
        char *shown = map(file, LARGE / PAGE, PROT_READ, type);

        CHECK(shown[LARGE - 1] == '!' && poke(shown, 1) == -SIGSEGV && munmap(shown, LARGE) == 0);
    }
    CHECK(close(file) == 0);
}

static void a_small_file_ends_in_zeros(void)
{
    const int file = open("small", O_RDONLY);
    char *shown = map(file, 2, PROT_READ, MAP_PRIVATE), expected[PAGE] = "small";

    CHECK(close(file) == 0 && memcmp(shown, expected, PAGE) == 0);
    CHECK(peek(shown + PAGE) == -SIGBUS && munmap(shown, 2 * PAGE) == 0);
}

static void mappings_follow_a_shipped_file_that_is_written(void)
{
    const int file = open("pages", O_RDWR);
    char *seen = map(file, 3, PROT_READ, MAP_SHARED), *own = map(file, 3, USABLE, MAP_PRIVATE);
    char value = 0;

    own[0] = 'p';
    CHECK(pwrite(file, "w", 1, PAGE) == 1 && seen[PAGE] == 'w' && seen[0] == 'a');
    char *shared = map(file, 3, USABLE, MAP_SHARED);

    shared[2 * PAGE] = 's';
    CHECK(seen[2 * PAGE] == 's' && pread(file, &value, 1, 2 * PAGE) == 1 && value == 's');
    CHECK(msync(shared, 3 * PAGE, MS_SYNC) == 0);
    own = mremap(own, 3 * PAGE, 400 * PAGE, MREMAP_MAYMOVE);
    CHECK(own != MAP_FAILED && own[0] == 'p' && own[3 * PAGE] == 'd');
    CHECK(ftruncate(file, 1) == 0 && own[0] == 'p' && peek(own + PAGE) == -SIGBUS);
    CHECK(unlink("pages") == 0 && close(file) == 0 && seen[0] == 'a');
    CHECK(munmap(seen, 3 * PAGE) + munmap(own, 400 * PAGE) + munmap(shared, 3 * PAGE) == 0);
}

static void the_device_of_zeros_gives_plain_memory(void)
{
    const int file = open("/dev/zero", O_RDWR);
    char *memory = map(file, 2, USABLE, MAP_PRIVATE);

    CHECK(memory[PAGE] == 0 && poke(memory, 1) == 0 && munmap(memory, 2 * PAGE) + close(file) == 0);
}

/* Together these files are far larger than the component's memory. */
static void nothing_is_left_behind(void)
{
    for (int round = 0; round < 24; round++) {
        const int file = memfd_create("brief", 0);

        CHECK(ftruncate(file, 128 * PAGE) == 0);
        char *shared = map(file, 128, USABLE, MAP_SHARED);
        char *own = map(file, 128, USABLE, MAP_PRIVATE);

        CHECK(close(file) == 0 && munmap(shared + PAGE, PAGE) == 0);
        CHECK(munmap(shared, 128 * PAGE) + munmap(own, 128 * PAGE) == 0);
    }
}

#ifndef ON_LINUX
static void what_does_not_fit_or_would_run_is_refused(void)
{
    const int file = open("large", O_RDONLY);
    char *shown = map(file, LARGE / PAGE, PROT_READ, MAP_PRIVATE);

    CHECK_FAILS(mmap(NULL, LARGE, USABLE, MAP_PRIVATE, file, 0), ENOMEM);
    CHECK_FAILS(mprotect(shown, LARGE, USABLE), ENOMEM);
    CHECK_FAILS(mprotect(shown, PAGE, PROT_EXEC), EACCES);
    CHECK_FAILS(mmap(shown, PAGE, PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0), EACCES);
    CHECK(shown[LARGE - 1] == '!' && peek(shown) == 0 && poke(shown, 1) == -SIGSEGV);
    CHECK(munmap(shown, LARGE) + close(file) == 0);
}
#endif

int main(void)
{
    catch_faults();
    CHECK(chdir(getenv("folder")) == 0);
#ifndef ON_LINUX
    what_does_not_fit_or_would_run_is_refused();
#endif
    random_calls("pages");
    RUN(bad_requests_are_refused);
    RUN(a_large_file_is_mapped_without_a_copy);
    RUN(a_small_file_ends_in_zeros);
    RUN(mappings_follow_a_shipped_file_that_is_written);
    RUN(the_device_of_zeros_gives_plain_memory);
    RUN(nothing_is_left_behind);

    /* A handler of SIGSEGV does not hear of this, and the program ends. */
    char *beyond = map(open("small", O_RDONLY), 2, PROT_READ, MAP_SHARED) + PAGE;

    CHECK(fflush(stdout) == 0 && signal(SIGBUS, SIG_DFL) != SIG_ERR);
    return peek(beyond);
}
