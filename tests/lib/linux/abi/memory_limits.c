/* Stacks that grow, limits on a process's memory, and locks. */
#include <pthread.h>
#include <sys/resource.h>

#include "memory_probes.h"

#define MEGABYTE (1L << 20)

static void limit(int resource, long bytes)
{
    struct rlimit limits;

    getrlimit(resource, &limits);
    limits.rlim_cur = bytes;
    SHOW(setrlimit(resource, &limits));
}

static long error_of(const char *address)
{
    return (long)address < 0 ? (long)address : 0;
}

static void show_stack(void)
{
    char *here = __builtin_frame_address(0), *start;
    pthread_attr_t attributes;
    size_t bytes;

    limit(RLIMIT_STACK, 2 * MEGABYTE);
    SHOW(pthread_getattr_np(pthread_self(), &attributes));
    pthread_attr_getstack(&attributes, (void **)&start, &bytes);
    SHOW(start < here && here < start + bytes && bytes > 2 * MEGABYTE - 64 * PAGE);
    SHOW(RAW(SYS_getcwd, here - MEGABYTE, PAGE) > 0);
    SHOW(poke(start, 1));
    SHOW(poke(start - 1, 1));
    limit(RLIMIT_STACK, 64 * MEGABYTE);
    SHOW(poke(here - 60 * MEGABYTE, 0xc3));
    SHOW(RAW(SYS_mprotect, (long)here & -PAGE, PAGE, READ_WRITE | PROT_EXEC | PROT_GROWSDOWN));
    ((void (*)(void))(here - 60 * MEGABYTE))();
    SHOW(RAW(SYS_mprotect, map(1, PROT_READ), PAGE, PROT_READ | PROT_GROWSDOWN));

    char *own = (char *)0x3000000000;

    SHOW(RAW(SYS_mmap, own, PAGE, READ_WRITE, ANONYMOUS | MAP_GROWSDOWN | MAP_FIXED, -1));
    SHOW(RAW(SYS_mmap, own - 2 * MEGABYTE, PAGE, PROT_READ, ANONYMOUS | MAP_FIXED, -1));
    SHOW(poke(own - MEGABYTE + PAGE, 1));
    SHOW(poke(own - MEGABYTE, 1));
}

static void show_address_limits(void)
{
    char *pages = map(1, READ_WRITE), *reserved = map(64 * MEGABYTE / PAGE, PROT_NONE);
    const long heap = RAW(SYS_brk, 0);

    SHOW(error_of(map_file(1L << 30, READ_WRITE, ANONYMOUS, -1, 0)));
    limit(RLIMIT_DATA, 32 * MEGABYTE);
    SHOW(error_of(map(32 * MEGABYTE / PAGE, READ_WRITE)));
    SHOW(RAW(SYS_brk, heap + 32 * MEGABYTE) - heap);
    SHOW(RAW(SYS_mprotect, reserved, 64 * MEGABYTE, READ_WRITE));
    SHOW(error_of(map_file(32 * MEGABYTE / PAGE, READ_WRITE, SHARED_ZEROS, -1, 0)));
    limit(RLIMIT_DATA, RLIM_INFINITY);
    limit(RLIMIT_AS, 128 * MEGABYTE);
    SHOW(error_of(map(64 * MEGABYTE / PAGE, PROT_NONE)));
    SHOW(RAW(SYS_mremap, pages, PAGE, 64 * MEGABYTE, MREMAP_MAYMOVE));
    SHOW(error_of(mmap(reserved, 64 * MEGABYTE, PROT_READ, ANONYMOUS | MAP_FIXED, -1, 0)));
    SHOW(munmap(reserved, 64 * MEGABYTE));
    SHOW(error_of(map(64 * MEGABYTE / PAGE, PROT_NONE)));
}

static int resident(char *start, long pages)
{
    unsigned char present[64];
    int count = (int)RAW(SYS_mincore, start, pages * PAGE, present);

    for (long i = 0; i < pages && count >= 0; i++)
        count += present[i];
    return count;
}

static void show_locks(void)
{
    char *pages = map(32, READ_WRITE);

    munmap(pages + 31 * PAGE, PAGE);
    SHOW(resident(pages, 32));
    SHOW(RAW(SYS_mincore, pages, PAGE, 8));
    SHOW(RAW(SYS_mincore, pages + 1, PAGE, pages));
    SHOW(RAW(SYS_mlock, pages + 1, 2 * PAGE));
    SHOW(RAW(SYS_mlock2, pages + 4 * PAGE, PAGE, MLOCK_ONFAULT));
    SHOW(RAW(SYS_mlock2, pages, PAGE, 2));
    SHOW(RAW(SYS_madvise, pages + 8 * PAGE, 8 * PAGE, MADV_POPULATE_WRITE));
    SHOW(resident(pages, 31));
    SHOW(RAW(SYS_madvise, pages, PAGE, MADV_DONTNEED));
    SHOW(RAW(SYS_msync, pages, PAGE, MS_INVALIDATE));
    IN_CHILD(SHOW(RAW(SYS_madvise, pages, PAGE, MADV_DONTNEED)));
    SHOW(RAW(SYS_munlock, pages, 32 * PAGE));
    SHOW(RAW(SYS_madvise, pages, 32 * PAGE, MADV_DONTNEED));
    SHOW(resident(pages, 31));
    SHOW(resident(map_file(20, READ_WRITE, ANONYMOUS | MAP_POPULATE, -1, 0), 20));
    SHOW(RAW(SYS_mlockall, 0));
    SHOW(RAW(SYS_mlockall, MCL_FUTURE));
    SHOW(resident(map(20, READ_WRITE), 20));
    SHOW(RAW(SYS_munlockall));

    limit(RLIMIT_MEMLOCK, 4 * PAGE);
    SHOW(setuid(1000));
    SHOW(RAW(SYS_mlock, pages, 4 * PAGE) | RAW(SYS_mlock, pages, 4 * PAGE));
    SHOW(RAW(SYS_mlock, pages, 5 * PAGE));
    SHOW(map_file(1, READ_WRITE, ANONYMOUS | MAP_LOCKED, -1, 0));
    SHOW(RAW(SYS_mlockall, MCL_CURRENT));
    limit(RLIMIT_MEMLOCK, 0);
    SHOW(RAW(SYS_mlock, pages, PAGE));
}

int main(void)
{
    char *page = map(1, READ_WRITE);

    IN_CHILD(show_stack());
    IN_CHILD(show_address_limits());
    IN_CHILD(show_locks());
    *page = 1;
    SHOW(*(char *)RAW(SYS_mremap, page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP));
    SHOW(peek(page));
    SHOW(RAW(SYS_pkey_mprotect, page, PAGE, PROT_READ, -1));
    SHOW(RAW(SYS_pkey_mprotect, page, PAGE, PROT_READ, 5));
    SHOW(RAW(SYS_pkey_free, 5));
    SHOW(poke(page, 1));
    return 0;
}
