#include <sys/mman.h>
#include <sys/sendfile.h>

#include "tests.h"

static void a_sparse_file_takes_only_its_pages(void)
{
    const off_t far = 1LL << 40;
    int file = open("sparse", O_CREAT | O_RDWR, 0600);
    char bytes[2] = {1, 1};

    CHECK(pwrite(file, "x", 1, far) == 1 && status_of("sparse").st_size == far + 1);
    CHECK(status_of("sparse").st_blocks == 8);
    CHECK(pread(file, bytes, 2, far - 1) == 2 && !memcmp(bytes, "\0x", 2));
    CHECK(lseek(file, 0, SEEK_DATA) == far && lseek(file, far, SEEK_HOLE) == far + 1);
    CHECK(fallocate(file, 0, 0, 2 * PAGE) == 0 && status_of("sparse").st_blocks == 24);
    CHECK(lseek(file, 0, SEEK_DATA) == far);
    CHECK(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, PAGE, 2 * far) == 0);
    CHECK_FAILS(lseek(file, 0, SEEK_DATA), ENXIO);
    CHECK(pwrite(file, "abc", 3, 0) == 3 && ftruncate(file, 1) == 0 && ftruncate(file, 9) == 0);
    CHECK(holds("sparse", "a"));
    CHECK(pwrite(file, "x", 1, INT64_MAX - 1) == 1);
    CHECK_FAILS(pwrite(file, "x", 1, INT64_MAX), EINVAL);
    CHECK_FAILS(lseek(file, 1, SEEK_END), EINVAL);
    CHECK(close(file) == 0 && unlink("sparse") == 0);
}

static void a_file_needs_no_name(void)
{
    int file = open(".", O_TMPFILE | O_RDWR, 0600);
    char byte = 0;

    CHECK(write(file, "kept", 4) == 4 && status_of_open(file).st_nlink == 0);
    CHECK(
        !linkat(AT_FDCWD, numbered("/proc/self/fd/", file), AT_FDCWD, "named", AT_SYMLINK_FOLLOW));
    CHECK(holds("named", "kept") && unlink("named") == 0);
    CHECK(pread(file, &byte, 1, 3) == 1 && byte == 't');
    CHECK_FAILS(
        linkat(AT_FDCWD, numbered("/proc/self/fd/", file), AT_FDCWD, "named", AT_SYMLINK_FOLLOW),
        ENOENT);
    CHECK(close(file) == 0);

    file = memfd_create("sealed", MFD_ALLOW_SEALING);
    CHECK(write(file, "ab", 2) == 2 && fcntl(file, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK) == 0);
    CHECK_FAILS(write(file, "c", 1), EPERM);
    CHECK_FAILS(ftruncate(file, 1), EPERM);
    CHECK(pwrite(file, "c", 1, 1) == 1 && fcntl(file, F_ADD_SEALS, F_SEAL_WRITE) == 0);
    CHECK_FAILS(pwrite(file, "d", 1, 1), EPERM);
    CHECK(close(file) == 0);
}

static void bytes_are_copied_between_files(void)
{
    put("source", "0123456789");
    int from = open("source", O_RDONLY), to = open("copy", O_CREAT | O_WRONLY, 0600);
    off_t offset = 6;

    CHECK(copy_file_range(from, &offset, to, NULL, 100, 0) == 4 && offset == 10);
    CHECK(sendfile(to, from, NULL, 3) == 3 && holds("copy", "6789012"));
    CHECK_FAILS(copy_file_range(to, NULL, from, NULL, 1, 0), EBADF);
    CHECK(fsync(to) == 0 && close(from) == 0 && close(to) == 0);
}

static void times_follow_use(void)
{
    const struct timespec old[2] = {{-5, 1}, {1000, 999999999}};

    put("timed", "a");
    CHECK(utimensat(AT_FDCWD, "timed", old, 0) == 0 && status_of("timed").st_atime == -5);
    CHECK(holds("timed", "a") && status_of("timed").st_atime >= status_of("timed").st_ctime);
    CHECK(status_of("timed").st_mtim.tv_nsec == 999999999 && status_of("timed").st_mtime == 1000);
    CHECK(utimensat(AT_FDCWD, ".", old, 0) == 0);
    put("timed", "b");
    CHECK(status_of("timed").st_mtime > 1000 && status_of(".").st_mtime == 1000);
    CHECK(unlink("timed") == 0 && status_of(".").st_mtime > 1000);
}

enum {
    WRITERS = 4,
    RECORDS = 200,
    RECORD_BYTES = 100
};

static void *append_records(void *letter)
{
    char record[RECORD_BYTES], name[] = {*(char *)letter, 0};
    int log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);

    memset(record, *name, sizeof(record));
    for (int i = 0; i < RECORDS; i++) {
        CHECK(write(log, record, sizeof(record)) == sizeof(record));
        put(name, "whole");
        CHECK(rename(name, "latest") == 0 && holds("latest", "whole"));
    }
    CHECK(close(log) == 0);
    return NULL;
}

static void threads_append_and_replace_atomically(void)
{
    pthread_t threads[WRITERS];
    char record[RECORD_BYTES];
    int count = 0;

    for (int i = 0; i < WRITERS; i++)
        CHECK(!pthread_create(&threads[i], NULL, append_records, &"WXYZ"[i]));
    for (int i = 0; i < WRITERS; i++)
        CHECK(!pthread_join(threads[i], NULL));
    int log = open("log", O_RDONLY);

    for (; read(log, record, sizeof(record)) == sizeof(record); count++)
        CHECK(record[0] && !memcmp(record, record + 1, sizeof(record) - 1));
    CHECK(count == WRITERS * RECORDS && close(log) == 0);
}

void test_contents(void)
{
    RUN(a_sparse_file_takes_only_its_pages);
    RUN(a_file_needs_no_name);
    RUN(bytes_are_copied_between_files);
    RUN(times_follow_use);
    RUN(threads_append_and_replace_atomically);
}
