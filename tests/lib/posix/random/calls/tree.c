/* The folder that the steps work in, and paths in it. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "steps.h"

/* Deep, so that ".." stays among folders that are the same on all systems. */
#define TOP "/tmp/up"
#define HOME TOP "/up/up/up/up/up"

enum {
    NAME_BYTES = 256,
    PATH_BYTES = 1200,
    MOST_ENTRIES = 64,
};

struct entries {
    long count;
    char each[MOST_ENTRIES][1 + NAME_BYTES]; /* a type, and a name */
};

static const char *some_name(void)
{
    static char too_long[NAME_BYTES + 1];

    memset(too_long, 'n', NAME_BYTES);
    if (one_in(12))
        return PICK_OF(const char *, ".", ".", "..", "..", "sp\303\244t er", too_long,
                       too_long + 1);
    return PICK_OF(const char *, "a", "a", "b", "c", "d", "e");
}

const char *some_path(void)
{
    static char paths[4][PATH_BYTES];
    static unsigned turn;
    char *path = paths[turn++ % COUNT_OF(paths)], *end = stpcpy(path, one_in(10) ? HOME "/" : "");

    if (one_in(60))
        return "";
    if (topic_kinds == FILES)
        return PICK_OF(const char *, "a", "a", "b");
    for (long folders = PICK(0, 0, 0, 0, 0, 1, 1, 1, 2); folders > 0; folders--)
        end = stpcpy(stpcpy(end, one_in(2) ? "d" : some_name()), one_in(12) ? "//" : "/");
    stpcpy(stpcpy(end, some_name()), one_in(12) ? "/" : "");
    return path;
}

void plant_tree(void)
{
    char path[] = HOME;

    QUIETLY(umask, 022);
    for (size_t end = strlen(TOP); end < sizeof path; end += strlen("/up")) {
        memcpy(path, HOME, sizeof path);
        path[end] = '\0';
        CALL(mkdir, path, 0755);
    }
    CALL(chdir, HOME);
    CALL(mkdir, "d", 0755);
    CALL(close, CALL(creat, "a", 0644));
}

void stay_in_tree(void)
{
    char path[4 * PATH_BYTES];
    long length = CALL(getcwd, (void *)path, RARELY(9, sizeof path));

    note_bytes("folder", path, length);
    if (length < 0 ? one_in(3) : strncmp(path, HOME, strlen(HOME)) != 0)
        CALL(chdir, HOME);
}

static int by_name(const void *one, const void *other)
{
    return strcmp((const char *)one + 1, (const char *)other + 1);
}

/* Their order is free. */
static void list(int folder, struct entries *entries)
{
    _Alignas(struct dirent) uint8_t batch[400];
    long bytes;

    entries->count = 0;
    while ((bytes = QUIETLY(getdents64, folder, batch, sizeof batch)) > 0) {
        for (long at = 0; at < bytes && entries->count < MOST_ENTRIES;) {
            char *entry = entries->each[entries->count++];
            unsigned short length;

            entry[0] = batch[at + offsetof(struct dirent, d_type)];
            stpcpy(entry + 1, (char *)batch + at + offsetof(struct dirent, d_name));
            memcpy(&length, batch + at + offsetof(struct dirent, d_reclen), sizeof length);
            at += length;
        }
    }
    note("getdents64", bytes);
    qsort(entries->each, entries->count, sizeof *entries->each, by_name);
    for (long i = 0; i < entries->count; i++)
        note_bytes("entry", entries->each[i], 1 + (long)strlen(entries->each[i] + 1));
}

void note_entries(int folder)
{
    struct entries entries;

    list(folder, &entries);
}

static void note_contents(int folder, const char *name)
{
    long file = CALL(openat, folder, name, O_RDONLY);

    note_bytes("data", room, CALL(read, file, room, sizeof room));
    CALL(close, file);
}

static void fell(int parent, const char *name) // NOLINT(misc-no-recursion): a step adds one level
{
    struct stat status;
    struct entries entries;

    begin_line(step);
    if (CALL(newfstatat, parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    note_status(&status);
    if (S_ISLNK(status.st_mode))
        note_bytes("target", room, CALL(readlinkat, parent, name, room, sizeof room));
    else
        QUIETLY(fchmodat, parent, name, 0700);
    if (S_ISREG(status.st_mode))
        note_contents(parent, name);
    if (S_ISDIR(status.st_mode)) {
        long folder = CALL(openat, parent, name, O_RDONLY);

        list(folder, &entries);
        for (long i = 0; i < entries.count; i++)
            if (strcmp(entries.each[i] + 1, ".") != 0 && strcmp(entries.each[i] + 1, "..") != 0)
                fell(folder, entries.each[i] + 1);
        CALL(close, folder);
    }
    CALL(unlinkat, parent, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
}

void fell_tree(void)
{
    CALL(chdir, "/");
    fell(AT_FDCWD, TOP);
}
