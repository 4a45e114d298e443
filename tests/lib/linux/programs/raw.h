/* For Linux programs that must print the same on the host and on Janus. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096L
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

/* Past the C library's own checks: the result, or the negated errno value. */
static inline long raw6(long number, long a, long b, long c, long d, long e, long f)
{
    long result = syscall(number, a, b, c, d, e, f);

    return result == -1 ? -errno : result;
}

#define RAW(...) RAW_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define RAW_PADDED(number, a, b, c, d, e, f, ...)                                                  \
    raw6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

#define SHOW(value) printf("%s: %ld\n", #value, (long)(value))

static inline char *map(long pages, int protection)
{
    return (char *)RAW(SYS_mmap, 0, pages * PAGE, protection, ANONYMOUS | MAP_NORESERVE, -1);
}
