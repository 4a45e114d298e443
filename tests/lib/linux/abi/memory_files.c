/* Mappings of files: what they share, where they end, and what they refuse. */
#include <sys/stat.h>

#include "memory_probes.h"
#include "tests/kernel/dice.h"

enum {
    FILE_PAGES = 40,
    STEPS = 3000,
};

static int byte_of(int file, long offset)
{
    unsigned char byte;

    return pread(file, &byte, 1, offset) == 1 ? byte : -1;
}

static int new_file(long bytes)
{
    const int file = open("file", O_RDWR | O_CREAT | O_TRUNC, 0600);

    return ftruncate(file, bytes) ? -1 : file;
}

static void show_sharing(void)
{
    const int file = new_file(2 * PAGE + 10);
    char *shared = map_file(4, READ_WRITE, MAP_SHARED, file, 0);
    char *private = map_file(4, READ_WRITE, MAP_PRIVATE, file, 0);
    char *view = map_file(3, PROT_READ, MAP_SHARED, open("file", O_RDONLY), 1);

    SHOW(peek(view) + peek(private + PAGE));
    SHOW(poke(shared + PAGE, 5));
    SHOW(peek(view) + peek(private + PAGE) + byte_of(file, PAGE));
    SHOW(poke(private + PAGE, 6));
    SHOW(pwrite(file, "\7", 1, PAGE));
    printf("%d %d %d\n", peek(shared + PAGE), peek(view), peek(private + PAGE));
    SHOW(peek(shared + 3 * PAGE - 1));
    SHOW(peek(shared + 3 * PAGE));
    SHOW(poke(private + 3 * PAGE, 1));
    SHOW(RAW(SYS_write, file, shared + 3 * PAGE, 1));
    SHOW(poke(view, 1));
    SHOW(RAW(SYS_mprotect, view, PAGE, READ_WRITE));
    SHOW(RAW(SYS_madvise, private, 2 * PAGE, MADV_DONTNEED));
    SHOW(peek(private + PAGE));
    SHOW(poke(private + PAGE, 8) | ftruncate(file, PAGE));
    printf("%d %d %d\n", peek(shared + PAGE), peek(view), peek(private + PAGE));
    SHOW(ftruncate(file, 4 * PAGE));
    printf("%d %d %d\n", peek(shared + PAGE), peek(view), peek(private + PAGE));
    /* Each copy faults in the very file that the call works on. */
    SHOW(poke(shared, 9));
    SHOW(pread(file, shared + 2 * PAGE, PAGE, 0));
    SHOW(pwrite(file, view + PAGE, 2 * PAGE, 4 * PAGE));
    SHOW(byte_of(file, 4 * PAGE));
    SHOW(unlink("file") | close(file));
    SHOW(peek(view + PAGE));
}

static void show_refusals(void)
{
    const int file = new_file(PAGE), reader = open("file", O_RDONLY);
    char *page = map_file(1, READ_WRITE, MAP_SHARED, file, 0);
    int ends[2];

    SHOW(pipe(ends));
    SHOW(map_file(1, READ_WRITE, MAP_SHARED, reader, 0));
    SHOW(map_file(1, PROT_READ, MAP_PRIVATE, open("file", O_WRONLY), 0));
    SHOW(map_file(1, PROT_READ, MAP_PRIVATE, open("file", O_PATH), 0));
    SHOW(map_file(1, PROT_READ, MAP_PRIVATE, open(".", O_RDONLY), 0));
    SHOW(map_file(1, PROT_READ, MAP_PRIVATE, ends[0], 0));
    SHOW(map_file(2, PROT_READ, MAP_PRIVATE, file, INT64_MAX / PAGE));
    SHOW(map_file(1, PROT_READ, MAP_SHARED_VALIDATE | 0x800000, file, 0));
    SHOW(RAW(SYS_mmap, 0, PAGE, PROT_READ, MAP_PRIVATE, file, 1));
    SHOW(RAW(SYS_msync, page, PAGE, MS_SYNC));
    SHOW(RAW(SYS_msync, page, PAGE, MS_SYNC | MS_ASYNC));
    SHOW(RAW(SYS_msync, page + 1, PAGE, MS_SYNC));
    SHOW(RAW(SYS_msync, 0x20000, PAGE, MS_ASYNC));
    SHOW(RAW(SYS_madvise, page, PAGE, MADV_FREE));
    SHOW(RAW(SYS_madvise, page, PAGE, MADV_WIPEONFORK));
    SHOW(RAW(SYS_madvise, map(1, READ_WRITE), PAGE, MADV_REMOVE));
    SHOW(RAW(SYS_madvise, map_file(1, READ_WRITE, MAP_PRIVATE, file, 0), PAGE, MADV_REMOVE));
    unlink("file");
}

static void show_times_and_holes(void)
{
    const int file = memfd_create("holes", 0);
    struct stat status;

    SHOW(fallocate(file, 0, 0, 3 * PAGE) | futimens(file, (struct timespec[2]){{1, 0}, {1, 0}}));
    char *pages = map_file(3, READ_WRITE, MAP_SHARED, file, 0);

    SHOW(poke(pages + PAGE, 1) | msync(pages, 3 * PAGE, MS_SYNC) | fstat(file, &status));
    SHOW(status.st_mtime > 1);
    SHOW(lseek(file, 0, SEEK_DATA));
    SHOW(RAW(SYS_madvise, pages + PAGE, PAGE, MADV_REMOVE));
    SHOW(peek(pages + PAGE) + byte_of(file, PAGE));
}

static void show_seals(void)
{
    const int file = memfd_create("sealed", MFD_ALLOW_SEALING);

    SHOW(ftruncate(file, PAGE));
    char *writer = map_file(1, PROT_READ, MAP_SHARED, file, 0);
    char *private = map_file(1, READ_WRITE, MAP_PRIVATE, file, 0);

    SHOW(RAW(SYS_fcntl, file, F_ADD_SEALS, F_SEAL_WRITE));
    SHOW(RAW(SYS_fcntl, file, F_ADD_SEALS, F_SEAL_FUTURE_WRITE));
    SHOW(RAW(SYS_mprotect, writer, PAGE, READ_WRITE) | poke(writer, 3));
    SHOW(map_file(1, READ_WRITE, MAP_SHARED, file, 0));
    char *reader = map_file(1, PROT_READ, MAP_SHARED, file, 0);

    SHOW(RAW(SYS_mprotect, reader, PAGE, READ_WRITE));
    munmap(writer, PAGE);
    SHOW(RAW(SYS_fcntl, file, F_ADD_SEALS, F_SEAL_WRITE));
    SHOW(poke(private, 4));
    SHOW(peek(reader));
}

static void show_shared_zeros(void)
{
    char *pages = map_file(2, READ_WRITE, SHARED_ZEROS, -1, 0);
    char *second = (char *)RAW(SYS_mremap, pages, 0, 3 * PAGE, MREMAP_MAYMOVE);
    char *device = map_file(1, READ_WRITE, MAP_SHARED, open("/dev/zero", O_RDWR), 0);
    unsigned char present[2];

    IN_CHILD(poke(pages + PAGE, 1), poke(device, 2));
    SHOW(mincore(pages, 2 * PAGE, present));
    printf("present: %d %d\n", present[0], present[1]);
    SHOW(RAW(SYS_madvise, pages, 2 * PAGE, MADV_DONTNEED));
    printf("%d %d %d\n", peek(pages + PAGE), peek(second + PAGE), peek(device));
    SHOW(peek(second + 2 * PAGE));
    SHOW(RAW(SYS_mremap, map(1, READ_WRITE), 0, PAGE, MREMAP_MAYMOVE));
}

/* On Janus, the program's file lies in the image. */
static void show_image(const char *path)
{
    const int file = open(path, O_RDONLY);
    char *shared = map_file(64, PROT_READ, MAP_SHARED, file, 0);
    char *private = map_file(64, READ_WRITE, MAP_PRIVATE, file, 0);
    int differences = 0;

    poke(private + 20 * PAGE, byte_of(file, 20 * PAGE) + 1);
    for (long at = 0; at < 64 * PAGE; at += 1024)
        differences += (peek(shared + at) != byte_of(file, at)) + 100 * (shared[at] != private[at]);
    SHOW(differences);
}

static long random_step(uint64_t *dice, int file, char **views)
{
    const long page = (long)below(dice, FILE_PAGES) * PAGE, at = page + (long)below(dice, 2) * 2000;
    const char value = (char)roll(dice);
    char **view = &views[below(dice, 4)];

    switch (below(dice, 20)) {
    case 0:
        return ftruncate(file, below(dice, 2) ? page : FILE_PAGES * PAGE);
    case 1:
        return fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, at, 3 * PAGE);
    case 2:
        return madvise(*view + page, FILE_PAGES * PAGE - page, MADV_DONTNEED);
    case 3:
        *view = mremap(*view, FILE_PAGES * PAGE, FILE_PAGES * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
                       map(FILE_PAGES, PROT_NONE));
        return *view == MAP_FAILED;
    case 4 ... 6:
        return pwrite(file, (char[PAGE]){[0] = value, [2000] = 1}, PAGE, page);
    case 7 ... 10:
        return poke(*view + at, value);
    case 11:
        return byte_of(file, at);
    default:
        return peek(*view + at);
    }
}

static void show_random_steps(uint64_t dice)
{
    const int file = memfd_create("random", 0);
    char *views[] = {map_file(FILE_PAGES, READ_WRITE, MAP_SHARED, file, 0),
                     map_file(FILE_PAGES, READ_WRITE, MAP_SHARED, file, 0),
                     map_file(FILE_PAGES, PROT_READ, MAP_SHARED, file, 0),
                     map_file(FILE_PAGES, PROT_READ, MAP_PRIVATE, file, 0)};
    uint64_t digest = 0;

    for (int step = 1; step <= STEPS; step++) {
        digest = digest * 31 + random_step(&dice, file, views);
        if (step % 300 == 0)
            printf("after %d steps: %lx\n", step, digest);
    }
}

int main(int count, char **words)
{
    (void)count;
    show_sharing();
    show_refusals();
    show_times_and_holes();
    show_seals();
    show_shared_zeros();
    show_image(words[0]);
    show_random_steps(1);
    return 0;
}
