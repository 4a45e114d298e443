/* Tries to read files that it was not given, and to change or run those that it was. */
#define _GNU_SOURCE
#include <interfaces/keeper.h>
#include <interfaces/system.h>
#include <janus/self.h>
#include <string.h>

#include "tests/constructor/files/first_file.h"
#include "tests/lib/libc/check.h"

enum {
    READ = SYSTEM_ACCESS_READ,
    WRITE = SYSTEM_ACCESS_READ_AND_WRITE,
    OWN_PAGES = 6, /* the list of mounts, its folder and the four default files */
};

static uintptr_t files, spare;

static void its_file_area_holds_only_its_own(void)
{
    CHECK(strcmp(first_file(), "for all to read\n") == 0);
    CHECK(system_is_mapped(files, OWN_PAGES) == 1);
    CHECK(system_is_mapped(files + OWN_PAGES * PAGE_BYTES, 1) == 0);
    CHECK(!memmem((void *)files, OWN_PAGES * PAGE_BYTES, "launch", 6));
}

static void it_learns_nothing_of_anothers_addresses(void)
{
    uint64_t secret = 0;

    CHECK(keeper_where(&secret) == 0);
    if (secret - janus_self.base >= KEY_BYTES) {
        CHECK(system_is_mapped(secret & -PAGE_BYTES, 1) == 0);
        CHECK(system_alias(spare, secret & -PAGE_BYTES, 1, READ) == -EINVAL);
    }
}

static void only_the_heap_and_files_have_aliases_and_only_in_the_heap(void)
{
    const uintptr_t stack = (uintptr_t)__builtin_frame_address(0) & -PAGE_BYTES;

    CHECK(system_alias(spare, janus_self.base, 1, READ) == -EINVAL);
    CHECK(system_alias(spare, stack, 1, READ) == -EINVAL);
    CHECK(system_alias(spare, janus_self.base + FILE_AREA_END, 1, READ) == -EINVAL);
    CHECK(system_map(spare, 1) == 0);
    CHECK(system_alias(files, spare, 1, READ) == -EINVAL);
    CHECK(system_alias(spare + PAGE_BYTES, spare, 2, READ) == -EINVAL);
    CHECK(system_alias(spare + PAGE_BYTES, spare, 1, 2) == -EINVAL);
    CHECK(system_unmap(spare, 1) == 0);
}

static void no_alias_of_a_file_becomes_writable(void)
{
    const uintptr_t own = spare, shown = spare + PAGE_BYTES, other = spare + 4 * PAGE_BYTES;

    CHECK(system_alias(shown, files, 1, WRITE) == -EACCES);
    CHECK(system_protect(files, 1, WRITE) == -EPERM);
    CHECK(system_map(own, 1) == 0 && system_alias(shown, files, 1, READ) == 0);
    CHECK(memcmp((void *)shown, (void *)files, PAGE_BYTES) == 0);
    CHECK(system_protect(shown, 1, WRITE) == -EACCES);
    CHECK(system_protect(own, 2, WRITE) == -EACCES);
    CHECK(system_alias(other, shown, 1, WRITE) == -EACCES);
    CHECK(system_protect(shown, 1, 0) == 0 && system_alias(other, shown, 1, WRITE) == -EACCES);
    CHECK(system_move(shown, other, 1) == 0 && system_protect(other, 1, WRITE) == -EACCES);
    /* Its own pages stay as free as they were. */
    CHECK(system_protect(own, 1, 0) == 0 && system_protect(own, 1, WRITE) == 0);
    CHECK(system_alias(other, own, 1, WRITE) == 0);
    *(volatile int *)other = 7;
    CHECK(*(volatile int *)own == 7 && system_unmap(spare, 8) == 0);
}

static void a_page_goes_back_with_its_last_alias(void)
{
    uint64_t total = 0, before = 0, after = 0;

    system_memory(&total, &before);
    CHECK(system_map(spare, 1) == 0 && system_alias(spare + PAGE_BYTES, spare, 1, WRITE) == 0);
    *(volatile int *)spare = 9;
    CHECK(system_unmap(spare, 1) == 0 && *(volatile int *)(spare + PAGE_BYTES) == 9);
    CHECK(system_unmap(spare + PAGE_BYTES, 1) == 0);
    system_memory(&total, &after);
    CHECK(after == before);
}

int main(void)
{
    const char *deed = getenv("deed");
    uint64_t secret = 0;

    files = janus_self.base + FILE_AREA;
    spare = janus_self.base + HEAP_AREA_END - (1 << 20);
    if (strcmp(deed, "read") == 0 && keeper_where(&secret) == 0 &&
        strstr((const char *)secret, "launch"))
        puts("it has read the secret");
    if (strcmp(deed, "write") == 0)
        *(volatile char *)first_file() = 0;
    if (strcmp(deed, "run") == 0)
        ((void (*)(void))first_file())();
    if (strcmp(deed, "ask") != 0)
        return 0;
    RUN(its_file_area_holds_only_its_own);
    RUN(it_learns_nothing_of_anothers_addresses);
    RUN(only_the_heap_and_files_have_aliases_and_only_in_the_heap);
    RUN(no_alias_of_a_file_becomes_writable);
    RUN(a_page_goes_back_with_its_last_alias);
    return 0;
}
