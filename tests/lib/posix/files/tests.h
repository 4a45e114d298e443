#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

enum {
    PAGE = 4096
};

/* These run in an empty working folder, on Linux's tmpfs too. */
void test_names(void);
void test_contents(void);
void test_locks(void);

/* These need Janus. */
void test_image(void);
void test_room(void);

static inline void put(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

    CHECK(file >= 0 && write(file, text, strlen(text)) == (long)strlen(text) && close(file) == 0);
}

static inline bool holds(const char *path, const char *text)
{
    char read_back[64] = {0};
    int file = open(path, O_RDONLY);

    CHECK(file >= 0 && read(file, read_back, sizeof(read_back) - 1) >= 0 && close(file) == 0);
    return !strcmp(read_back, text);
}

static inline struct stat status_of(const char *path)
{
    struct stat status = {0};

    CHECK(lstat(path, &status) == 0);
    return status;
}

static inline struct stat status_of_open(int file)
{
    struct stat status = {0};

    CHECK(fstat(file, &status) == 0);
    return status;
}

/* Without "." and "..". */
static inline long count_names(const char *path)
{
    DIR *folder = opendir(path);
    long count = -2;

    CHECK(folder);
    while (readdir(folder))
        count++;
    CHECK(closedir(folder) == 0);
    return count;
}

static inline long rename_with(const char *from, const char *to, int flags)
{
    return syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, flags);
}

static inline const char *numbered(const char *prefix, long number)
{
    static _Thread_local char name[64];

    (void)snprintf(name, sizeof(name), "%s%ld", prefix, number);
    return name;
}
