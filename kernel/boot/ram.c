#include "kernel/boot/ram.h"

/* 16 TiB less a page, so that a range's pages fit 32 bits. */
static const uint64_t ram_limit = (uint64_t)UINT32_MAX * PAGE_BYTES;

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static struct ram_range clipped(uint64_t start, uint64_t bytes)
{
    start = smaller(start, ram_limit);
    return (struct ram_range){start, start + smaller(bytes, ram_limit - start)};
}

static void drop(unsigned index)
{
    machine.ram_count--;
    for (; index < machine.ram_count; index++)
        machine.ram[index] = machine.ram[index + 1];
}

static uint64_t bytes_of(struct ram_range range)
{
    return range.end - range.start;
}

/* It must touch no other. When the list is full, the smallest range goes. */
static void insert(struct ram_range range)
{
    unsigned place = machine.ram_count;
    unsigned smallest = 0;

    if (range.start >= range.end)
        return;
    for (; place && machine.ram[place - 1].start > range.start; place--)
        machine.ram[place] = machine.ram[place - 1];
    machine.ram[place] = range;
    if (++machine.ram_count < MAX_RAM_RANGES)
        return;
    for (unsigned i = 0; i < machine.ram_count; i++) {
        if (bytes_of(machine.ram[i]) < bytes_of(machine.ram[smallest]))
            smallest = i;
    }
    drop(smallest);
}

void ram_add(uint64_t start, uint64_t bytes)
{
    struct ram_range range = clipped(start, bytes);

    range.start = pages_for(range.start) * PAGE_BYTES;
    range.end -= range.end % PAGE_BYTES;
    for (unsigned i = machine.ram_count; range.start < range.end && i--;) {
        const struct ram_range old = machine.ram[i];

        if (old.start <= range.end && range.start <= old.end) {
            range = (struct ram_range){smaller(old.start, range.start), larger(old.end, range.end)};
            drop(i);
        }
    }
    insert(range);
}

void ram_remove(uint64_t start, uint64_t bytes)
{
    struct ram_range hole = clipped(start, bytes);

    hole.start -= hole.start % PAGE_BYTES;
    hole.end = pages_for(hole.end) * PAGE_BYTES;
    for (unsigned i = 0; bytes && i < machine.ram_count;) {
        const struct ram_range old = machine.ram[i++];

        if (old.start < hole.end && hole.start < old.end) {
            drop(i - 1);
            insert((struct ram_range){old.start, hole.start});
            insert((struct ram_range){hole.end, old.end});
            i = 0;
        }
    }
}

static void offer(struct free_memory *free, uint64_t start, uint64_t end)
{
    struct memory *place = &free->ranges[0];

    if (start >= end)
        return;
    if (free->count < MAX_BOOT_MEMORIES)
        free->ranges[free->count++] = memory_range(start, 0);
    for (unsigned i = 0; i < free->count; i++) {
        if (free->ranges[i].quota < place->quota)
            place = &free->ranges[i];
    }
    if (place->quota < (end - start) / PAGE_BYTES)
        *place = memory_range(start, (end - start) / PAGE_BYTES);
}

void ram_list_free(struct free_memory *free, struct ram_range image, uint64_t split)
{
    for (unsigned i = 0; i < machine.ram_count; i++) {
        uint64_t start = larger(machine.ram[i].start, LOAD_ADDRESS);
        uint64_t end = machine.ram[i].end;

        offer(free, start, smaller(end, image.start));
        offer(free, larger(start, image.end), smaller(end, split));
        offer(free, larger(start, split), end);
    }
}
