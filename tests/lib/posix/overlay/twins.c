/*
 * Makes the same random changes to an archive's tree and to a copy of it in memory, which must stay
 * alike. Only the first runs short of memory, and the copy then skips what failed. Its arguments
 * are a file with the mounts, of which "/image" is one, and a seed.
 */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/posix/files/store/root.h"
#include "tests/lib/libc/check.h"
#include "tests/lib/posix/host/host.h"

enum {
    ROUNDS = 150,
    STEPS = 60,
    OPEN_FILES = 3,
    MAX_BYTES = 40000,
    CHOICES = 16,
    PAGE = 4096
};

static struct side {
    long top, files[OPEN_FILES];
} image, copy;

static long successes[CHOICES], shortages;

static long below(long bound)
{
    return random() % bound;
}

#define FOR_EACH_NAME(entry, folder) for (struct dirent64 entry; next_name(folder, &(entry));)

static bool next_name(long folder, struct dirent64 *entry)
{
    long bytes;

    /* There is room for one of our short names. */
    while ((bytes = CALL(getdents64, folder, entry, 24)) > 0 && entry->d_name[0] == '.')
        continue;
    CHECK(bytes >= 0);
    return bytes > 0;
}

static struct stat status_at(long folder, const char *name)
{
    struct stat status;

    CHECK(CALL(newfstatat, folder, name, &status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0);
    return status;
}

/* "a" and "b" at the top are one file. */
static void copy_folder(long from, long to)
{
    char target[64] = {0};

    FOR_EACH_NAME(entry, from)
    {
        const char *name = entry.d_name;
        const struct stat status = status_at(from, name);

        if (S_ISLNK(status.st_mode)) {
            target[CALL(readlinkat, from, name, target, sizeof(target) - 1)] = '\0';
            CHECK(CALL(symlinkat, target, to, name) == 0);
            continue;
        }
        if (to == copy.top && *name == 'b') {
            CHECK(CALL(linkat, to, "a", to, "b") == 0);
            continue;
        }
        const bool is_folder = S_ISDIR(status.st_mode);

        CHECK((is_folder ? CALL(mkdirat, to, name, status.st_mode)
                         : CALL(mknodat, to, name, status.st_mode)) == 0);
        const long in = CALL(openat, from, name, O_RDONLY);
        const long out = CALL(openat, to, name, is_folder ? O_RDONLY : O_WRONLY);

        if (is_folder)
            copy_folder(in, out);
        else
            CHECK(CALL(copy_file_range, in, 0, out, 0, MAX_BYTES) == status.st_size);
        CHECK(CALL(close, in) == 0 && CALL(close, out) == 0);
    }
}

static void compare_status(struct stat a, struct stat b)
{
    CHECK(a.st_mode == b.st_mode && a.st_nlink == b.st_nlink && a.st_size == b.st_size);
    CHECK(a.st_blocks == b.st_blocks);
}

static void compare_files(long a, long b)
{
    static char bytes[2][MAX_BYTES];
    const long size = CALL(pread64, a, bytes[0], MAX_BYTES, 0);

    compare_status(status_at(a, ""), status_at(b, ""));
    CHECK(size == CALL(pread64, b, bytes[1], MAX_BYTES, 0));
    CHECK(size < 0 || !memcmp(bytes[0], bytes[1], size));
    for (long at = 1; at < size; at += PAGE) {
        CHECK(CALL(lseek, a, at, SEEK_DATA) == CALL(lseek, b, at, SEEK_DATA));
        CHECK(CALL(lseek, a, at, SEEK_HOLE) == CALL(lseek, b, at, SEEK_HOLE));
    }
}

static void compare_trees(long a, long b)
{
    const struct stat own = status_at(a, "");
    long names = 0, folders = 0;

    CHECK(CALL(lseek, a, 0, SEEK_SET) == 0);
    FOR_EACH_NAME(entry, a)
    {
        const struct stat status = status_at(a, entry.d_name);

        names++;
        CHECK(status.st_ino == entry.d_ino && IFTODT(status.st_mode) == entry.d_type);
        compare_status(status, status_at(b, entry.d_name));
        if (S_ISLNK(status.st_mode))
            continue;
        const long first = CALL(openat, a, entry.d_name, O_RDONLY);
        const long second = CALL(openat, b, entry.d_name, O_RDONLY);

        if (S_ISDIR(status.st_mode)) {
            folders++;
            CHECK(status_at(first, "..").st_ino == own.st_ino);
            compare_trees(first, second);
        } else {
            compare_files(first, second);
        }
        CHECK(CALL(close, first) == 0 && CALL(close, second) == 0);
    }
    CHECK(own.st_size == 20 * (names + 2) && own.st_nlink == 2UL + folders);
    compare_status(own, status_at(b, ""));
}

struct step {
    int choice, file, flags;
    char path[200], other[8];
    long offset, bytes;
};

static void choose_path(char *path)
{
    *path++ = "abcdde"[below(6)];
    for (int depth = 0; depth < 2 && path[-1] == 'd' && below(4); depth++) {
        *path++ = '/';
        *path++ = "abcdde"[below(6)];
    }
}

static long choose_offset(void)
{
    return below(4) * PAGE + (below(2) ? below(PAGE) : 0);
}

static struct step choose_step(void)
{
    struct step step = {.choice = below(CHOICES),
                        .file = below(OPEN_FILES),
                        .flags = below(3),
                        .offset = choose_offset(),
                        .bytes = choose_offset() + 1};

    /* Some paths are long enough to need memory. */
    for (int dots = below(8) ? 0 : 80; dots--;)
        strcat(step.path, "./");
    choose_path(strchr(step.path, '\0'));
    choose_path(step.other);
    return step;
}

static long reopen(struct side *side, const struct step *step, int flags)
{
    const long file = CALL(openat, side->top, step->path, O_RDWR | flags, 0600);

    if (file < 0)
        return file;
    CALL(close, side->files[step->file]);
    side->files[step->file] = file;
    return 0;
}

static long take(struct side *side, const struct step *step)
{
    static char noise[MAX_BYTES];
    const long top = side->top, file = side->files[step->file];
    struct flock lock = {.l_type = step->flags, .l_start = step->offset, .l_len = step->bytes};

    switch (step->choice) {
    case 0:
        return reopen(side, step, step->flags ? O_CREAT : O_TRUNC);
    case 1:
        return reopen(side, step, 0);
    case 2:
    case 3:
        memset(noise, (int)step->offset | 1, step->bytes);
        return CALL(pwrite64, file, noise, step->bytes, step->offset);
    case 4:
        return CALL(ftruncate, file, step->offset);
    case 5:
        return CALL(fallocate, file, step->flags & FALLOC_FL_KEEP_SIZE, step->offset, step->bytes);
    case 6:
        return CALL(fallocate, file, FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE, step->offset,
                    step->bytes - step->flags % 2);
    case 7:
        return CALL(mkdirat, top, step->path, 0700);
    case 8:
        return CALL(unlinkat, top, step->path, step->flags ? 0 : AT_REMOVEDIR);
    case 9:
    case 10:
        return CALL(renameat2, top, step->path, top, step->other, step->flags);
    case 11:
        return CALL(linkat, top, step->path, top, step->other);
    case 12:
        return CALL(symlinkat, step->other, top, step->path);
    case 13:
        return CALL(fchmodat, top, step->path, 0700 | step->flags);
    case 14:
        return CALL(fcntl, file, step->offset % 2 ? F_SETLK : F_OFD_SETLK, &lock);
    default:
        return CALL(flock, file, step->flags ? LOCK_SH | LOCK_NB : LOCK_UN);
    }
}

static void take_step(void)
{
    struct step step = choose_step();
    const bool is_short = !below(3);

    host_allocations_left = is_short ? below(5) : -1;
    const long result = take(&image, &step);

    host_allocations_left = -1;
    if (result == -ENOSPC || result == -ENOMEM || result == -ENOLCK) {
        CHECK(is_short);
        shortages++;
    } else {
        if (result > 0)
            step.bytes = result;
        CHECK(take(&copy, &step) == result);
        successes[step.choice] += result >= 0;
    }
    compare_trees(image.top, copy.top);
    for (int i = 0; i < OPEN_FILES; i++) {
        if (image.files[i] >= 0)
            compare_files(image.files[i], copy.files[i]);
    }
}

static void remove_all(long folder)
{
    CHECK(CALL(lseek, folder, 0, SEEK_SET) == 0);
    FOR_EACH_NAME(entry, folder)
    {
        if (entry.d_type == DT_DIR)
            remove_all(CALL(openat, folder, entry.d_name, O_RDONLY));
        CHECK(CALL(unlinkat, folder, entry.d_name, entry.d_type == DT_DIR ? AT_REMOVEDIR : 0) == 0);
    }
    CHECK(CALL(close, folder) == 0);
}

/* Without the two trees. */
static long blocks_at_rest;

static void play_round(void)
{
    long status;

    /* The first tree is made over several calls, each of which runs out of memory. */
    do
        host_allocations_left = below(6);
    while ((status = CALL(access, "/dev/stdin", F_OK)) == -ENOMEM);
    host_allocations_left = -1;
    CHECK(status == 0 && CALL(mkdir, "/copy", status_at(AT_FDCWD, "/image").st_mode) == 0);
    image = (struct side){CALL(open, "/image", O_RDONLY), {-1, -1, -1}};
    copy = (struct side){CALL(open, "/copy", O_RDONLY), {-1, -1, -1}};
    const long untouched = host_blocks;

    CHECK(status_at(image.top, "d/d/a").st_size > 0 && host_blocks == untouched);
    copy_folder(image.top, copy.top);
    for (int i = 0; i < STEPS; i++)
        take_step();
    remove_all(image.top);
    remove_all(copy.top);
    CHECK(CALL(close_range, 3, ~0U) == 0 && CALL(rmdir, "/image") == 0 &&
          CALL(rmdir, "/copy") == 0);
    CHECK(host_pages == 0 && (!blocks_at_rest || host_blocks == blocks_at_rest));
    blocks_at_rest = host_blocks;
    posix_forget_files();
    CHECK(host_blocks == 0);
}

static void use_a_large_folder(void)
{
    enum {
        COUNT = 100000
    };
    struct dirent64 entry;
    char name[8];

    CHECK(CALL(chdir, "/tmp") == 0);
    for (int i = 0; i < COUNT; i++)
        CHECK(snprintf(name, sizeof(name), "%05d", i) == 5 && CALL(mknod, name, 0600) == 0);
    const long folder = CALL(open, ".", O_RDONLY), blocks = host_blocks;

    /* Names that are made during a listing must not keep it from ending. */
    CHECK(CALL(lseek, folder, 2, SEEK_SET) == 2);
    for (int i = 0; i < COUNT; i++) {
        CHECK(CALL(getdents64, folder, &entry, 32) == 32 && entry.d_name[0] != 'x');
        CHECK(snprintf(name, sizeof(name), "x%05d", i) == 6 &&
              CALL(rename, entry.d_name, name) == 0);
    }
    CHECK(CALL(getdents64, folder, &entry, 32) == 0 && host_blocks == blocks);
    CHECK(CALL(close, folder) == 0);
    posix_forget_files();
    CHECK(host_blocks == 0);
}

int main(int argc, char **argv)
{
    struct stat status;
    const int mounts = argc == 3 ? open(argv[1], O_RDONLY) : -1;

    CHECK(fstat(mounts, &status) == 0);
    host_mounts = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, mounts, 0);
    srandom(strtoul(argv[2], NULL, 10));
    for (int i = 0; i < ROUNDS; i++)
        play_round();
    for (int i = 0; i < CHOICES; i++)
        CHECK(successes[i] > 10);
    CHECK(shortages > 100);
    use_a_large_folder();
    puts("alike");
    return 0;
}
