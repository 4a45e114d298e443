#include <string.h>
#include <sys/mman.h>

#include "kernel/x86/paging.h"
#include "tests/lib/libc/check.h"

uint8_t *low_memory;

void *paging_window(uint64_t physical, uint64_t bytes)
{
    return physical <= MAPPED_BYTES && bytes <= MAPPED_BYTES - physical ? low_memory + physical
                                                                        : NULL;
}

void firmware_reset(void)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

    if (!low_memory)
        low_memory = mmap(NULL, 2 * MAPPED_BYTES, PROT_NONE, flags, -1, 0);
    CHECK(low_memory != MAP_FAILED);
    CHECK(mmap(low_memory, MAPPED_BYTES, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0) ==
          low_memory);
}

static void balance(uint8_t *start, size_t bytes, size_t checksum_at)
{
    uint8_t sum = 0;

    for (size_t i = 0; i < bytes; i++)
        sum += start[i];
    start[checksum_at] -= sum;
}

void put_pointer(uint64_t address, uint8_t revision, uint32_t root, uint64_t wide_root)
{
    uint8_t pointer[36] = "RSD PTR ";

    pointer[15] = revision;
    memcpy(&pointer[16], &root, sizeof root);
    pointer[20] = sizeof pointer;
    memcpy(&pointer[24], &wide_root, sizeof wide_root);
    balance(pointer, 20, 8);
    balance(pointer, sizeof pointer, 32);
    memcpy(low_memory + address, pointer, sizeof pointer);
}

void set_length(uint64_t table, uint32_t bytes)
{
    memcpy(low_memory + table + LENGTH_AT, &bytes, sizeof bytes);
    balance(low_memory + table, bytes, CHECKSUM_AT);
}

void put_table(uint64_t table, const char *signature)
{
    memcpy(low_memory + table, signature, LENGTH_AT);
    set_length(table, HEADER_BYTES);
}

void append(uint64_t table, const void *data, size_t bytes)
{
    uint32_t length;

    memcpy(&length, low_memory + table + LENGTH_AT, sizeof length);
    memcpy(low_memory + table + length, data, bytes);
    set_length(table, length + bytes);
}
