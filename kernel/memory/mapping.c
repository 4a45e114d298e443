#include "kernel/memory/mapping.h"

#include "kernel/cores.h"
#include "kernel/memory/flat.h"

enum {
    /* Empty entries that one step passes. */
    MOST_SKIPPED = 256,
    /* A step adds no page once it has done this much: 1 for each page, and more to overwrite it. */
    MOST_WORK = MAX_PAGES_PER_CALL / 2 + 2,
    WORK_TO_OVERWRITE = 4,
};

/* The entries that lead to an address, by level, from the root's down to the first empty one. */
struct path {
    uint64_t *entries[ROOT_LEVEL + 1];
    unsigned level;
};

static uint64_t *entry_in(uint64_t above, uint64_t address, unsigned level)
{
    return (uint64_t *)physical_to_kernel(above & PAGE_ADDRESS) + paging_index(address, level);
}

static void walk(struct path *path, uint64_t page_table, uint64_t address)
{
    uint64_t above = page_table;

    for (path->level = ROOT_LEVEL;; path->level--) {
        above = *(path->entries[path->level] = entry_in(above, address, path->level));
        if (!above || path->level == 1)
            return;
    }
}

static bool is_mapped(const struct path *path)
{
    return path->level == 1 && *path->entries[1];
}

/* How many of the span's pages one step can pass: all mapped, or all in a hole, as the first is. */
static uint64_t like_first(const struct path *path, struct span span)
{
    const uint64_t *entries = path->entries[path->level];
    const unsigned shift = 9 * (path->level - 1);
    const uint64_t before = span.address / PAGE_BYTES % (1ULL << shift);
    const uint64_t most = smaller(smaller(*entries ? MAX_PAGES_PER_CALL : MOST_SKIPPED,
                                          NODE_ENTRIES - paging_index(span.address, path->level)),
                                  ((before + span.pages - 1) >> shift) + 1);
    uint64_t count = 1;

    while (count < most && !entries[count] == !*entries)
        count++;
    return smaller((count << shift) - before, span.pages);
}

/* A node has a reference for each entry in use, besides its parent's. Returns how many entries. */
static uint64_t count_entries(const uint64_t *entry, int64_t more)
{
    struct page_record *node = memory_record(kernel_to_physical(entry));

    return node ? (node->references += more) - 1 : NODE_ENTRIES;
}

static void grow(struct path *path, uint64_t address, unsigned level, struct memory *memory)
{
    for (; path->level > level; path->level--) {
        const uint64_t node = kernel_to_physical(memory_take_object(memory, 1));

        /* Only leaves restrict access. */
        *path->entries[path->level] = node | PAGE_PRESENT | PAGE_WRITABLE | PAGE_USER;
        count_entries(path->entries[path->level], 1);
        path->entries[path->level - 1] = entry_in(node, address, path->level - 1);
    }
}

static struct change *note_change(struct core *core, const struct path *path, struct span span,
                                  uint64_t pages)
{
    struct change *change = &core->change;

    change->page_table = span.page_table;
    change->serial = paging_serial(span.page_table);
    change->top_entry = *path->entries[ROOT_LEVEL];
    change->address = span.address;
    change->pages = pages;
    return change;
}

/* What a device shows can change, so it is never code. */
static uint64_t checked(uint64_t entry)
{
    if (entry & PAGE_IS_BORROWED)
        entry &= ~(uint64_t)PAGE_WRITABLE;
    return entry & PAGE_UNCACHED ? entry | PAGE_NO_EXECUTE : entry;
}

static uint64_t new_entry(const struct source *source, uint64_t *originals, uint64_t index,
                          struct memory *memory)
{
    if (source->kind == SOURCE_DEVICE)
        return (source->address + index * PAGE_BYTES) | source->attributes;
    if (!originals)
        return kernel_to_physical(source->flags & MAP_ADJACENT ? memory_take_adjacent(memory)
                                                               : memory_take_object(memory, 1)) |
               source->attributes;
    if (source->kind == SOURCE_SHARE) {
        const uint64_t original = originals[source->flags & MAP_REPEAT ? 0 : index] |=
            PAGE_ACCESSED;
        const uint64_t kept = PAGE_ADDRESS | PAGE_UNCACHED | PAGE_ACCESSED |
                              (source->flags & MAP_SAME_ACCESS ? PAGE_ACCESS : 0);

        memory_hold(original & PAGE_ADDRESS);
        return (original & (kept | PAGE_IS_BORROWED)) | (source->attributes & ~kept);
    }
    void *frame = memory_take_unzeroed(memory, 1);

    copy_bytes(frame, physical_to_kernel(originals[index] & PAGE_ADDRESS), PAGE_BYTES);
    return kernel_to_physical(frame) | source->attributes | PAGE_ACCESSED;
}

static long fill(struct core *core, struct span span, struct memory *memory,
                 const struct source *source, uint64_t *originals)
{
    struct path path;
    const uint64_t pages = smaller(smaller(span.pages, MAX_PAGES_PER_CALL),
                                   NODE_ENTRIES - paging_index(span.address, 1));
    const uint32_t overwritten = memory->overwritten;
    uint64_t done = 0;
    uint64_t added = 0;

    walk(&path, span.page_table, span.address);
    if (path.level - 1 + (source->kind <= SOURCE_COPY ? pages : 0) > memory_free_pages(memory) ||
        (source->flags & MAP_ADJACENT &&
         span.pages + path.level - 1 > memory_adjacent_pages(memory)))
        return KERNEL_OUT_OF_MEMORY;
    for (uint64_t i = 0; i < pages; i++) {
        if (path.level == 1 && path.entries[1][i] && !(source->flags & MAP_REPLACE))
            return KERNEL_IN_USE;
        if (source->kind == SOURCE_COPY && originals[i] & PAGE_UNCACHED)
            return KERNEL_NOT_MAPPED;
    }

    grow(&path, span.address, 1, memory);
    do {
        const uint64_t old = path.entries[1][done];

        path.entries[1][done] = checked(new_entry(source, originals, done, memory));
        if (old)
            core->change.entries[core->change.entry_count++] = old | PAGE_ACCESSED;
        added += !old;
    } while (++done < pages &&
             done + (uint64_t)WORK_TO_OVERWRITE * (memory->overwritten - overwritten) < MOST_WORK);
    count_entries(path.entries[1], (int64_t)added);
    if (added < done)
        note_change(core, &path, span, done);
    return (long)done;
}

long mapping_add(struct core *core, struct span span, struct memory *memory,
                 const struct source *source)
{
    struct path from;

    if (source->kind != SOURCE_COPY && source->kind != SOURCE_SHARE)
        return fill(core, span, memory, source, NULL);
    walk(&from, source->page_table, source->address);
    const uint64_t pages = like_first(&from, (struct span){0, source->address, span.pages});
    if (!is_mapped(&from))
        return source->kind == SOURCE_COPY ? KERNEL_NOT_MAPPED : (long)pages;
    if (source->kind == SOURCE_COPY || !(source->flags & MAP_REPEAT))
        span.pages = pages;
    return fill(core, span, memory, source, from.entries[1]);
}

long mapping_remove(struct core *core, struct span span)
{
    struct path path;

    walk(&path, span.page_table, span.address);
    const uint64_t pages = like_first(&path, span);
    if (!is_mapped(&path))
        return (long)pages;
    struct change *change = note_change(core, &path, span, pages);

    /* The pages, and then each node that this leaves empty. */
    for (uint64_t level = 1, count = pages;; level++, count = 1) {
        for (uint64_t i = 0; i < count; i++) {
            /* In one go, since a CPU may be about to mark it as accessed. An empty node is blank.
             */
            const uint64_t entry =
                __atomic_exchange_n(&path.entries[level][i], 0, __ATOMIC_SEQ_CST);

            change->entries[change->entry_count++] = level == 1 ? entry : entry & ~PAGE_ACCESSED;
        }
        if (count_entries(path.entries[level], -(int64_t)count) || level == ROOT_LEVEL ||
            *path.entries[level + 1] & NODE_IS_LASTING)
            return (long)pages;
    }
}

long mapping_look(struct span span)
{
    struct path path;

    walk(&path, span.page_table, span.address);
    return (long)like_first(&path, span);
}

long mapping_protect(struct core *core, struct span span, uint64_t attributes, uint64_t changed)
{
    struct path path;

    walk(&path, span.page_table, span.address);
    const uint64_t pages = like_first(&path, span);
    if (!is_mapped(&path))
        return (long)pages;

    for (uint64_t *entry = path.entries[1]; entry < path.entries[1] + pages; entry++)
        *entry = checked((*entry & ~changed) | (attributes & (changed | PAGE_IS_BORROWED)) |
                         PAGE_ACCESSED);
    note_change(core, &path, span, pages);
    return (long)pages;
}

long mapping_extend(uint64_t page_table, uint64_t address, unsigned level, struct memory *memory)
{
    struct path path;

    walk(&path, page_table, address);
    if (path.level > level + memory_free_pages(memory))
        return KERNEL_OUT_OF_MEMORY;
    grow(&path, address, level, memory);
    *path.entries[level + 1] |= NODE_IS_LASTING;
    if (flat_of(page_table))
        *path.entries[ROOT_LEVEL] |= NODE_IS_LASTING | NODE_IS_SHARED;
    return 0;
}

void mapping_finish(struct core *core)
{
    struct change *change = &core->change;

    cores_forget_change(core);
    while (change->entry_count) {
        const uint64_t entry = change->entries[--change->entry_count];

        memory_release_as(entry & PAGE_ADDRESS, !(entry & PAGE_ACCESSED));
    }
    change->pages = 0;
}
