/* What happens when files have used up the component's memory. */
#include <sys/mman.h>
#include <sys/statvfs.h>

#include "tests.h"

static long free_pages(void)
{
    struct statvfs system;

    CHECK(statvfs("/", &system) == 0);
    return (long)system.f_bavail;
}

static long fill(int file)
{
    long page[PAGE / sizeof(long)] = {0};

    while (write(file, page, PAGE) == PAGE)
        page[0]++;
    CHECK(errno == ENOSPC && free_pages() == 0);
    return page[0];
}

static void contents_run_out_and_come_back(void)
{
    const long promised = free_pages();
    int file = open("large", O_CREAT | O_RDWR, 0600);

    /* statvfs leaves out the 8 spare pages that files may have taken already. */
    CHECK_FAILS(fallocate(file, 0, 0, (promised + 8 + 1) * PAGE), ENOSPC);
    CHECK(status_of("large").st_blocks == 0);
    const long pages = fill(file);

    CHECK(pages > promised * 95 / 100 && status_of("large").st_size == pages * PAGE);
    for (long i = 0, found = -1; i < pages; i++)
        CHECK(pread(file, &found, sizeof(found), i * PAGE) == sizeof(found) && found == i);
    /* It can still allocate, list, and write over what it has. */
    void *volatile block = malloc(16000);

    CHECK(block && count_names("/etc") > 0 && pwrite(file, "x", 1, 0) == 1);
    free(block);
    CHECK(ftruncate(file, (pages - 1) * PAGE) == 0 && pwrite(file, "x", 1, pages * PAGE) == 1);
    CHECK(unlink("large") == 0 && free_pages() < 16 && close(file) == 0);
    CHECK(free_pages() > promised - 16);
    block = malloc(promised * PAGE / 2);
    CHECK(block);
    free(block);
}

static void names_run_out_and_come_back(void)
{
    const long promised = free_pages();
    int file = open("large", O_CREAT | O_RDWR, 0600);
    long count = 0;

    CHECK(ftruncate(file, (fill(file) - 100) * PAGE) == 0);
    while (mkdir(numbered("full", count), 0700) == 0)
        count++;
    CHECK(errno == ENOSPC && count > 1000);
    CHECK_FAILS(open("more", O_CREAT | O_WRONLY, 0600), ENOSPC);
    CHECK(count_names(".") > count && rename("full0", "full1") == 0 && mkdir("full0", 0700) == 0);
    CHECK(unlink("/etc/many/7") == 0);
    while (count--)
        CHECK(rmdir(numbered("full", count)) == 0);
    CHECK(unlink("large") == 0 && close(file) == 0 && free_pages() > promised - 32);
}

static void a_mapping_outlasts_the_room(void)
{
    const long size = 32 * PAGE;
    int mapped = open("mapped", O_CREAT | O_RDWR, 0600),
        file = open("large", O_CREAT | O_RDWR, 0600);
    volatile char *bytes = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_SHARED, mapped, 0);

    CHECK(bytes != MAP_FAILED && ftruncate(mapped, size) == 0);
    bytes[0] = bytes[size - 1] = 'm';
    fill(file);
    CHECK_FAILS(ftruncate(mapped, 2 * size), ENOSPC);
    CHECK(status_of("mapped").st_size == size && bytes[size - 1] == 'm');
    /* The mapping needs pages again, and the only ones are those that the hole frees. */
    CHECK(fallocate(mapped, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, PAGE, size) == 0);
    CHECK(bytes[0] == 'm' && bytes[size - 1] == 0);
    CHECK(!close(mapped) && !unlink("mapped") && !close(file) && !unlink("large"));
    CHECK(bytes[0] == 'm' && munmap((void *)bytes, 2 * size) == 0);
}

void test_room(void)
{
    RUN(a_mapping_outlasts_the_room);
    RUN(contents_run_out_and_come_back);
    RUN(names_run_out_and_come_back);
}
