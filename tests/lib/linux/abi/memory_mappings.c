/* Directed and seeded random uses of brk, mmap and their friends. */
/* Also built with: musl glibc-pie */

#include "tests/kernel/dice.h"
#include "tests/lib/linux/programs/raw.h"

enum {
    ARENA_PAGES = 96,
    STEPS = 1500,
};

static volatile char data[2 * PAGE] __attribute__((aligned(PAGE))) = {7};
static const char constant[PAGE] __attribute__((aligned(PAGE))) = {9};

static void show_heap(void)
{
    char *start = (char *)RAW(SYS_brk, 0);
    volatile char *page = start + -(uintptr_t)start % PAGE + PAGE;

    SHOW(RAW(SYS_brk, start + 4 * PAGE) - (long)start);
    *page = 1;
    SHOW(RAW(SYS_brk, start) - (long)start);
    SHOW(RAW(SYS_brk, start + 4 * PAGE) - (long)start);
    SHOW(*page);
    SHOW(RAW(SYS_brk, PAGE) - (long)start);
    SHOW(RAW(SYS_brk, -PAGE) - (long)start);
    RAW(SYS_brk, start);
}

static void show_places(void)
{
    /* Among them, where a native space has its gates, the SCBs and its last key. */
    static const long places[] = {0x10000,        0x40000000,     0x40001000,    0x8000000000,
                                  0x0ffffffff000, 0x36a8b0000000, 0x780000000000};

    for (size_t i = 0; i < COUNT(places); i++) {
        volatile long *word = (long *)RAW(SYS_mmap, places[i], PAGE, READ_WRITE, ANONYMOUS, -1);

        printf("%p holds %ld\n", (void *)word, *word);
        *word = 1;
        SHOW(RAW(SYS_mmap, word, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1));
        SHOW(RAW(SYS_mmap, word, PAGE, READ_WRITE, ANONYMOUS, -1) == (long)word);
        munmap((void *)word, PAGE);
    }
    SHOW(RAW(SYS_mmap, 0, PAGE, READ_WRITE, ANONYMOUS | MAP_32BIT, -1) >> 30);
    SHOW(RAW(SYS_mmap, (1L << 47) - PAGE, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1));
    SHOW(RAW(SYS_mmap, -(1L << 47), PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1));
}

static void show_refusals(void)
{
    char *page = map(1, READ_WRITE);

    SHOW(RAW(SYS_mmap, 0, 0, READ_WRITE, ANONYMOUS, -1));
    SHOW(RAW(SYS_mmap, 0, -1, READ_WRITE, ANONYMOUS, -1));
    SHOW(RAW(SYS_mmap, 0, 1L << 47, PROT_NONE, ANONYMOUS, -1));
    SHOW(RAW(SYS_mmap, 0, PAGE, READ_WRITE, MAP_ANONYMOUS, -1));
    SHOW(RAW(SYS_mmap, page + 1, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1));
    SHOW(RAW(SYS_mmap, 0, PAGE, PROT_READ, MAP_PRIVATE, 9));
    SHOW(RAW(SYS_munmap, page + 1, PAGE));
    SHOW(RAW(SYS_munmap, page, 0));
    SHOW(RAW(SYS_munmap, page, -PAGE));
    SHOW(RAW(SYS_mprotect, page + 1, PAGE, PROT_READ));
    SHOW(RAW(SYS_mprotect, page, PAGE, 0x100));
    SHOW(RAW(SYS_mprotect, page, -1, PROT_READ));
    SHOW(RAW(SYS_madvise, page, PAGE, 999));
    SHOW(RAW(SYS_madvise, page, PAGE, MADV_DONTFORK) | RAW(SYS_madvise, page, PAGE, MADV_DOFORK));
    SHOW(RAW(SYS_mremap, page, PAGE, 0, MREMAP_MAYMOVE));
    SHOW(RAW(SYS_mremap, page, PAGE, PAGE, MREMAP_FIXED, page + PAGE));
    SHOW(RAW(SYS_mremap, page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page));
    SHOW(RAW(SYS_mremap, 0x20000, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
}

/* Its file is shared with other instances, and stays as it is. */
static void show_own_file(void)
{
    volatile char *changed = (char *)constant;

    data[0]++;
    SHOW(RAW(SYS_madvise, data, PAGE, MADV_DONTNEED));
    SHOW(data[0]);
    SHOW(*changed);
    SHOW(RAW(SYS_mprotect, constant, PAGE, READ_WRITE));
    SHOW(++*changed);
    SHOW(RAW(SYS_madvise, constant, PAGE, MADV_DONTNEED));
    SHOW(*changed);
}

static void show_generated_code(void)
{
    static const unsigned char returns_42[] = {0xb8, 42, 0, 0, 0, 0xc3};
    char *code = memcpy(map(1, READ_WRITE | PROT_EXEC), returns_42, sizeof returns_42);

    SHOW(((int (*)(void))code)());
    code[1] = 43;
    SHOW(RAW(SYS_mprotect, code, PAGE, PROT_READ | PROT_EXEC));
    SHOW(((int (*)(void))code)());
}

/* All of these together are far more than the instance's memory. */
static void show_large_ones(void)
{
    const long pages = (100L << 30) / PAGE;
    char *reserved = map(pages, PROT_NONE);
    long sum = 0;

    SHOW(RAW(SYS_mprotect, reserved, pages * PAGE, READ_WRITE));
    reserved[0] = reserved[pages * PAGE - 1] = 3;
    reserved = (char *)RAW(SYS_mremap, reserved, pages * PAGE, 2 * pages * PAGE, MREMAP_MAYMOVE);
    SHOW(reserved[0] + reserved[pages * PAGE - 1] + reserved[pages * PAGE]);
    for (long round = 1; round <= 600; round++) {
        volatile char *place = reserved + round * (256L << 20) + 8 * PAGE;

        sum += place[0]++ + place[PAGE]++;
        munmap((char *)place, 2 * PAGE);
    }
    SHOW(sum);
    SHOW(RAW(SYS_munmap, reserved, 2 * pages * PAGE));
}

static long random_step(uint64_t *dice, char *arena)
{
    const long first = (long)below(dice, ARENA_PAGES - 24);
    const long bytes = (1 + (long)below(dice, 12)) * PAGE - (long)below(dice, 2);
    const int protection = (int)ONE_OF(dice, PROT_NONE, PROT_READ, READ_WRITE, READ_WRITE);
    char *start = arena + first * PAGE;
    char *other = arena + below(dice, ARENA_PAGES - 24) * PAGE;

    switch (below(dice, 6)) {
    case 0:
        return RAW(SYS_munmap, start, bytes);
    case 1:
        return RAW(SYS_mprotect, start, bytes, protection);
    case 2:
        return RAW(SYS_madvise, start, bytes, MADV_DONTNEED);
    case 3:
        /* One page: whether Linux has joined neighbouring mappings depends on their history. */
        if (start == other || RAW(SYS_madvise, start, PAGE, MADV_NORMAL) < 0)
            return 0;
        return RAW(SYS_mremap, start, PAGE, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, other);
    default:
        return RAW(SYS_mmap, start, bytes, protection, ANONYMOUS | MAP_FIXED, -1);
    }
}

/* A system call tells whether a page can be read or written, without a fault. */
static uint64_t visit(uint64_t *dice, char *page)
{
    if (RAW(SYS_readlink, page + PAGE - 1, page, 1) == -EFAULT)
        return 1;
    const uint64_t found = *(uint64_t *)page;
    if (RAW(SYS_clock_gettime, 0, page + 64) == 0)
        *(uint64_t *)page = roll(dice);
    return found + 2;
}

static void show_random_steps(uint64_t dice)
{
    char *arena = (char *)0x2000000000 - ARENA_PAGES / 2 * PAGE;
    uint64_t digest = 0;

    for (int step = 1; step <= STEPS; step++) {
        digest = digest * 31 + random_step(&dice, arena);
        for (int i = 0; i < 4; i++)
            digest = digest * 31 + visit(&dice, arena + below(&dice, ARENA_PAGES) * PAGE);
        if (step % 100 == 0)
            printf("after %d steps: %lx\n", step, digest);
    }
}

int main(void)
{
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    show_heap();
    show_places();
    show_refusals();
    show_own_file();
    show_generated_code();
    show_large_ones();
    show_random_steps(1);
    return 0;
}
