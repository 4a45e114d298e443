/* Untidy memory maps, against a map of single pages; and the kernel's window on other addresses. */
#include <string.h>

#include "kernel/boot/ram.h"
#include "tests/kernel/dice.h"
#include "tests/lib/libc/check.h"

enum {
    PAGES = 1024,
    BYTES = PAGES * PAGE_BYTES,
    ROUNDS = 500,
};

extern uint64_t window_directory[];

static uint64_t dice;
static bool is_ram[PAGES];

static void enter_at_random(bool is_available, uint64_t most_bytes)
{
    uint64_t unit = ONE_OF(&dice, 1, PAGE_BYTES, 16 * PAGE_BYTES);
    uint64_t start = below(&dice, BYTES - most_bytes) / unit * unit;
    uint64_t end = start + below(&dice, most_bytes) / unit * unit;

    (is_available ? ram_add : ram_remove)(start, end - start);
    for (uint64_t at = 0; at < BYTES; at += PAGE_BYTES) {
        if (is_available ? start <= at && at + PAGE_BYTES <= end
                         : start < end && start < at + PAGE_BYTES && at < end)
            is_ram[at / PAGE_BYTES] = is_available;
    }
}

static void check_free_list(void)
{
    const struct ram_range image = {300ULL * PAGE_BYTES, 340ULL * PAGE_BYTES};
    const uint64_t split = 700ULL * PAGE_BYTES;
    struct free_memory free = {0};
    bool is_listed[PAGES] = {0};

    ram_list_free(&free, image, split);
    for (const struct memory *range = free.ranges; range < &free.ranges[free.count]; range++) {
        CHECK(range->start >= split / PAGE_BYTES || range->end <= split / PAGE_BYTES);
        for (uint64_t page = range->start; page < range->end; page++) {
            CHECK(!is_listed[page]);
            is_listed[page] = true;
        }
    }
    for (int page = 0; page < PAGES; page++)
        CHECK(is_listed[page] == (is_ram[page] && page >= 256 && (page < 300 || page >= 340)));
}

static void only_whole_pages_that_nothing_reserves_are_ram(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        machine = (struct machine){.frame_limit = PAGES, .apic_frame = PAGES};
        memset(is_ram, 0, sizeof is_ram);
        for (int i = 0; i < 20; i++)
            enter_at_random(i < 12, i < 12 ? BYTES / 4 : BYTES / 20);
        for (unsigned i = 1; i < machine.ram_count; i++)
            CHECK(machine.ram[i - 1].end < machine.ram[i].start);
        for (int page = 0; page < PAGES; page++)
            CHECK(machine_is_device_memory(page, 1) == !is_ram[page]);
        check_free_list();
    }
}

static void of_too_many_ranges_the_largest_stay(void)
{
    struct free_memory free = {0};

    machine = (struct machine){0};
    for (uint64_t i = 1; i <= 300; i++)
        ram_add(i << 30, (i * 7 % 300 + 1) * PAGE_BYTES);
    ram_add(UINT64_MAX - PAGE_BYTES, UINT64_MAX);
    ram_list_free(&free, (struct ram_range){0}, 0);
    CHECK(free.count == MAX_BOOT_MEMORIES);
    for (unsigned i = 0; i < free.count; i++)
        CHECK(free.ranges[i].quota > 300 - MAX_BOOT_MEMORIES);
}

static void the_window_maps_any_range_uncached_until_it_is_full(void)
{
    unsigned mapped = 0;

    machine.frame_limit = 1ULL << 28;
    CHECK(!paging_window(1ULL << 40, 1) && !paging_window(UINT64_MAX, 36));
    CHECK(paging_window(0xfed00000, 8) == (char *)paging_window(0xfed00400, 8) - 0x400);
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t physical = ONE_OF(&dice, 0, 1ULL << 38) + below(&dice, 1 << 28);
        uint64_t bytes = 1 + below(&dice, 1 << 23);
        uint64_t address = (uint64_t)paging_window(physical, bytes);

        mapped += address != 0;
        for (uint64_t at = 0; address && at < bytes; at += at + 1 < bytes ? (bytes - at) / 2 : 1) {
            uint64_t entry = window_directory[(address + at - WINDOW_AREA) / LARGE_PAGE_BYTES];

            CHECK((entry & PAGE_ADDRESS) + (address + at) % LARGE_PAGE_BYTES == physical + at);
            CHECK((entry & PAGE_UNCACHED) == PAGE_UNCACHED && !(entry & PAGE_USER));
        }
    }
    CHECK(mapped > 100 && mapped < ROUNDS);
}

int main(void)
{
    RUN(only_whole_pages_that_nothing_reserves_are_ram);
    RUN(of_too_many_ranges_the_largest_stay);
    RUN(the_window_maps_any_range_uncached_until_it_is_full);
    return 0;
}
