/*
 * Random calls on a row of pages. After each it prints the result, and what touching each page
 * shows. It builds on Linux too, and must print the same there.
 */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/lib/libc/check.h"

enum {
    PAGE = 4096,
    PAGES = 24,
    ROUNDS = 400,
    REMAP_AND_KEEP = 4,
};

static char *row;
static bool is_shared[PAGES];
static char seen[PAGES]; /* w, r, n for none, or a dash for a hole */
static sigjmp_buf after_fault;
static uint64_t seed = 1;

static int below(int limit)
{
    seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)(seed >> 33) % limit;
}

static char *page_at(int page)
{
    return row + (size_t)page * PAGE;
}

static void on_fault(int signal)
{
    siglongjmp(after_fault, signal);
}

/* Adds what it reads to the sum, and leaves the mark if it may. */
static char touch(volatile char *page, char mark, volatile unsigned *sum)
{
    volatile char found = msync((void *)page, PAGE, MS_ASYNC) == 0 ? 'n' : '-';

    if (sigsetjmp(after_fault, 1))
        return found;
    *sum = *sum * 31 + (unsigned char)page[100];
    found = 'r';
    page[100] = mark;
    return 'w';
}

static bool is_alike(int first, int count)
{
    for (int page = first; page < first + count; page++) {
        if (seen[page] != seen[first] || is_shared[page])
            return false;
    }
    return seen[first] != '-';
}

static long as_page(void *result)
{
    return result == MAP_FAILED ? -1 : ((char *)result - row) / PAGE;
}

static long map(int first, int count, int protection)
{
    bool shares = below(5) == 0;
    int flags = MAP_ANONYMOUS | (shares ? MAP_SHARED : MAP_PRIVATE) |
                (below(3) ? MAP_FIXED : MAP_FIXED_NOREPLACE);
    long page = as_page(mmap(page_at(first), (size_t)count * PAGE, protection, flags, -1, 0));

    if (page >= 0)
        memset(is_shared + first, shares, count);
    return page;
}

/* Only single pages are sure to be one mapping on Linux, whatever their history. */
static long remap(int first, int count)
{
    int to = below(PAGES - count + 1), how = below(3);
    int flags = how ? MREMAP_MAYMOVE | MREMAP_FIXED | (how == 2 ? REMAP_AND_KEEP : 0) : 0;

    if (!is_alike(first, 1))
        return -2;
    count = how == 2 ? 1 : count;
    long page = as_page(mremap(page_at(first), PAGE, (size_t)count * PAGE, flags, page_at(to)));
    if (page >= 0)
        memset(is_shared + page, false, count);
    return page;
}

static long make_call(int which, int first, int count)
{
    static const int protections[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE, PROT_WRITE};
    static const int advice[] = {MADV_DONTNEED, MADV_DONTNEED, MADV_WILLNEED, MADV_NORMAL};
    const size_t length = (size_t)count * PAGE - below(2);

    switch (which) {
    case 0:
    case 1:
        return map(first, count, protections[below(4)]);
    case 2:
        return munmap(page_at(first), length);
    case 3:
        /* At a hole, Linux stops with what it has done so far. */
        if (seen[first] != '-' && memchr(seen + first, '-', count))
            return -2;
        return mprotect(page_at(first), length, protections[below(4)]);
    case 4:
        return madvise(page_at(first), length, advice[below(4)]);
    default:
        return remap(first, count);
    }
}

static void protect_static_data(void)
{
    static _Alignas(PAGE) char data[PAGE];
    unsigned sum = 0;

    CHECK(touch(data, 1, &sum) == 'w');
    CHECK(mprotect(data, PAGE, PROT_READ) == 0 && touch(data, 2, &sum) == 'r');
    CHECK(mprotect(data, PAGE, PROT_NONE) == 0 && touch(data, 3, &sum) == 'n');
    CHECK(mprotect(data, PAGE, PROT_READ | PROT_WRITE) == 0 && data[100] == 1);
}

int main(void)
{
    CHECK(puts("start") >= 0 && signal(SIGSEGV, on_fault) != SIG_ERR);
    protect_static_data();
    row = mmap(NULL, (size_t)PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(row != MAP_FAILED);
    memset(seen, 'n', PAGES);
    for (int round = 0; round < ROUNDS; round++) {
        int which = below(6), count = 1 + below(5), first = below(PAGES - count + 1);
        long result = make_call(which, first, count);
        int error = result == -1 ? errno : 0;
        unsigned sum = 0;

        for (int page = 0; page < PAGES; page++)
            seen[page] = touch(page_at(page), (char)(round + page), &sum);
        printf("%d %d+%d: %ld %d %.*s %x\n", which, first, count, result, error, PAGES, seen, sum);
    }
    return 0;
}
