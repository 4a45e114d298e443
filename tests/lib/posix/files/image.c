/* The files that test_files.py gives it. */
#include "tests.h"

static void the_image_is_read_where_it_lies(void)
{
    const long before = sysconf(_SC_AVPHYS_PAGES), count = count_names("/data/many");

    CHECK(holds("/data/inner/link", "hello") && holds("/on/the way/one é", "hello"));
    CHECK(status_of("/data/inner").st_nlink == 2 && access("/etc/hosts", R_OK) == 0);
    CHECK(count == 5000);
    for (long i = 0; i < count; i++)
        CHECK(status_of(numbered("/data/many/", i)).st_uid == getuid());
    CHECK(before - sysconf(_SC_AVPHYS_PAGES) < 8);
}

static void the_image_is_changed_privately(void)
{
    const ino_t number = status_of("/data/hello").st_ino;
    int file = open("/data/large", O_RDWR);
    char bytes[4] = {0};

    put("/data/hello", "changed");
    CHECK(holds("/data/twin", "changed") && holds("/on/the way/one é", "hello"));
    CHECK(holds("/etc/hello", "hello"));
    CHECK(rename("/data", "/tmp/moved") == 0 && status_of("/tmp/moved/hello").st_ino == number);
    CHECK(unlink("/tmp/moved/hello") == 0 && status_of("/tmp/moved/twin").st_nlink == 1);
    CHECK_FAILS(access("/tmp/moved/inner/link", F_OK), ENOENT);
    CHECK(pwrite(file, "x", 1, PAGE) == 1 && pread(file, bytes, 3, PAGE - 1) == 3);
    CHECK(!strcmp(bytes, "LxL") && close(file) == 0);
    CHECK_FAILS(rmdir("/tmp/moved/many"), ENOTEMPTY);
    for (long i = 0; i < 5000; i++)
        CHECK(unlink(numbered("/tmp/moved/many/", i)) == 0);
    CHECK(count_names("/tmp/moved/many") == 0 && rmdir("/tmp/moved/many") == 0);
    CHECK(mkdir("/tmp/moved/many", 0700) == 0 && count_names("/tmp/moved/many") == 0);
}

static void the_console_has_names(void)
{
    put("/dev/stdout", "by /dev/stdout\n");
    put("/dev/tty", "by /dev/tty\n");
    CHECK(holds("/dev/stdin", "") && count_names("/dev/fd") == 4);
}

void test_image(void)
{
    RUN(the_image_is_read_where_it_lies);
    RUN(the_image_is_changed_privately);
    RUN(the_console_has_names);
}
