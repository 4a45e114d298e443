#pragma once

#include <janus/self.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

static const size_t PAGE = 4096, POOL = 4 << 20;
static const int USABLE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS;

static inline char *map(size_t length, int protection)
{
    char *start = mmap(NULL, length, protection, ANONYMOUS, -1, 0);

    CHECK(start != MAP_FAILED);
    return start;
}

static inline long free_pages(void)
{
    return sysconf(_SC_AVPHYS_PAGES);
}

static inline bool is_all(const volatile char *bytes, char value, size_t length)
{
    while (length > 0 && bytes[length - 1] == value)
        length--;
    return length == 0;
}

static inline void *do_nothing(void *unused)
{
    return unused;
}

static inline void run_a_thread(size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_t thread;

    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, stack_bytes));
    CHECK(pthread_create(&thread, &attributes, do_nothing, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

void run_mapping_checks(void);
void run_worker_checks(void);
