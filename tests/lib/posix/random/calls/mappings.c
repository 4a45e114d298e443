/* Files in memory. Only a system that has mmap takes these steps. */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "steps.h"

static struct mapping {
    uint8_t *start; /* or NULL */
    long pages, offset;
    int file; /* a descriptor for its size, or -1 if it is only read */
    bool is_private;
} mappings[4];

static sigjmp_buf escape;

static void unmap(struct mapping *mapping)
{
    if (mapping->start)
        note("munmap", QUIETLY(munmap, mapping->start, mapping->pages * PAGE));
    if (mapping->start)
        QUIETLY(close, mapping->file);
    mapping->start = NULL;
}

void unmap_all(void)
{
    for (size_t i = 0; i < COUNT_OF(mappings); i++)
        unmap(&mappings[i]);
}

static struct mapping *some_mapping(void)
{
    long index = below(COUNT_OF(mappings));

    note("mapping", index);
    return &mappings[index];
}

static long some_protection(void)
{
    return PICK(PROT_READ, PROT_READ | PROT_WRITE, PROT_READ | PROT_WRITE, PROT_READ | PROT_WRITE,
                PROT_NONE);
}

static void leave(int signal)
{
    siglongjmp(escape, signal);
}

/* What becomes of a store past the file's end is free. */
static bool lies_in_file(const struct mapping *mapping, long end)
{
    struct stat status;

    return QUIETLY(fstat, mapping->file, &status) == 0 && mapping->offset + end <= status.st_size;
}

static void touch(const struct mapping *mapping)
{
    if (!mapping->start)
        return;
    long at = below(mapping->pages) * PAGE + PICK(0, 20, below(PAGE - 8));
    bool writes = one_in(2) && lies_in_file(mapping, at + 8);

    note(writes ? "writes at" : "reads at", at);
    (void)signal(SIGSEGV, leave);
    (void)signal(SIGBUS, leave);
    switch (sigsetjmp(escape, true)) {
    case 0:
        if (writes)
            memcpy(mapping->start + at, some_bytes(), 8);
        note_bytes("data", mapping->start + at, 8);
        break;
    case SIGBUS:
        note("signal", SIGBUS);
        break;
    default:
        note("signal", SIGSEGV);
    }
    (void)signal(SIGSEGV, SIG_DFL);
    (void)signal(SIGBUS, SIG_DFL);
}

static void map_file(void)
{
    struct mapping *mapping = some_mapping();
    long file = some(FILES), protection = some_protection();
    /* Which of two errors a call gives is free. */
    long fault = (QUIETLY(fcntl, file, F_GETFL) & 3) == O_RDWR ? below(40) : -1;
    long pages = fault == 0 ? 0 : 1 + below(4);
    long flags = fault == 1 ? 0 : PICK(MAP_SHARED, MAP_SHARED, MAP_PRIVATE);
    long offset = fault == 2 ? 1 : PICK(0, 0, PAGE, 2 * PAGE);

    unmap(mapping);
    long start = QUIETLY(mmap, NULL, pages * PAGE, protection, flags, file, offset);

    note("pages", pages);
    note("protection", protection);
    note("flags", flags);
    note("file", file);
    note("offset", offset);
    note("mmap", start < 0 ? start : 0);
    if (start < 0)
        return;
    *mapping = (struct mapping){(uint8_t *)start, pages, offset,
                                one_in(4) ? -1 : QUIETLY(fcntl, file, F_DUPFD, 2 * DESCRIPTORS),
                                flags == MAP_PRIVATE};
    if (!mapping->is_private || !(protection & PROT_WRITE))
        return;
    /* Whether such a mapping shows later changes to the file is free, so it meets none. */
    for (int touches = 0; touches < 6; touches++)
        touch(mapping);
    unmap(mapping);
}

static void touch_any(void)
{
    touch(some_mapping());
}

static void change_mapping(void)
{
    struct mapping *mapping = some_mapping();

    if (!mapping->start)
        return;
    long first = below(mapping->pages), pages = 1 + below(mapping->pages - first);
    uint8_t *start = mapping->start + first * PAGE;

    note("first", first);
    if (one_in(2))
        CALL(mprotect, start, pages * PAGE,
             some_protection() & ~(mapping->is_private ? PROT_WRITE : 0));
    else if (one_in(2))
        CALL(msync, start, pages * PAGE,
             RARELY(MS_SYNC | MS_ASYNC, PICK(MS_SYNC, MS_ASYNC, MS_INVALIDATE)));
    else if (one_in(2))
        CALL(madvise, start, pages * PAGE, MADV_DONTNEED);
    else if (first > 0 && CALL(munmap, start, (mapping->pages - first) * PAGE) == 0)
        mapping->pages = first;
}

const struct action mapping_steps[] = {{map_file, 14}, {touch_any, 40}, {change_mapping, 8}, {0}};
