/* Seeded calls on mappings of files. After each it prints what every page holds. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe.h"
#include "tests/lib/libc/check.h"

enum {
    PAGES = 12,
    FILE_PAGES = 6,
    STEPS = 500,
};

static char *arena;
/* Whether a private mapping sees later writes is not specified, so its file never changes. */
static int changing, constant;

static unsigned below(unsigned limit)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static long result_of(void *address)
{
    return address == MAP_FAILED ? -1 : ((char *)address - arena) / (long)PAGE;
}

static long act(unsigned kind)
{
    const int protections[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    const size_t first = below(PAGES), other = below(PAGES);
    const size_t bytes = (1 + below(PAGES - (first > other ? first : other)) % 4) * PAGE;
    const int protection = protections[below(3)];
    const off_t offset = (off_t)(below(FILE_PAGES) * PAGE);
    const char value = (char)(1 + below(99));
    char *const start = arena + first * PAGE, *const target = arena + other * PAGE;

    switch (kind) {
    case 0:
    case 1:
        return result_of(mmap(start, bytes, protection, MAP_FIXED | MAP_SHARED, changing, offset));
    case 2:
        return result_of(mmap(start, bytes, protection, MAP_FIXED | MAP_PRIVATE, constant, offset));
    case 3:
        return result_of(
            mmap(start, PAGE, protection, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    case 4:
        return munmap(start, bytes);
    case 5: /* Linux changes what comes before a hole, and Janus does not. */
        return msync(start, bytes, MS_ASYNC) ? -1 : mprotect(start, bytes, protection);
    case 6:
        return madvise(start, bytes, MADV_DONTNEED);
    case 7: /* Versions of Linux differ in what a failure leaves. */
        if (msync(start, PAGE, MS_ASYNC))
            return -1;
        return result_of(mremap(start, PAGE, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, target));
    case 8:
        return result_of(mremap(start, PAGE, bytes, 0));
    case 9:
        return pwrite(changing, &value, 1, offset);
    case 10:
        return ftruncate(changing, offset + value % 2);
    default:
        return poke(start, value) < 0;
    }
}

void random_calls(const char *shipped)
{
    /* Far from where new mappings go, whether that is at the bottom or the top. */
    char *room = mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(room != MAP_FAILED && munmap(room, 1 << 30) == 0);
    arena = room + (1 << 29);
    changing = memfd_create("changing", 0);
    constant = open(shipped, O_RDONLY);
    CHECK(changing >= 0 && constant >= 0);
    for (int step = 0; step < STEPS; step++) {
        const unsigned kind = below(14);
        const long result = act(kind);

        printf("%u gives %ld:", kind, result == -1 ? -errno : result);
        for (size_t i = 0; i < PAGES; i++)
            printf(" %d", peek(arena + i * PAGE));
        for (size_t i = 0; i < FILE_PAGES; i++) {
            char value = 0;

            printf(",%d", pread(changing, &value, 1, (off_t)(i * PAGE)) ? value : -1);
        }
        putchar('\n');
    }
    CHECK(munmap(arena, PAGES * PAGE) == 0 && close(changing) == 0 && close(constant) == 0);
}
