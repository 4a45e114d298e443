#include "pages.h"

#include <errno.h>
#include <interfaces/system.h>
#include <janus/self.h>

#include "kernel/abi/syscall.h"

enum {
    /* No step takes more. */
    STEP_PAGES = 2 * MAX_PAGES_PER_CALL,
    /* What the constructor keeps of the pool until the rest is used up. */
    CONSTRUCTORS_PAGES = 512,
    /* What it does not get when it may need much. */
    KEPT_PAGES = 256,
};

/* By number. FIRST_ROOT's bit stays clear, and stands for no free root. */
static uint64_t roots_in_use[FLAT_MAX_ROOTS / 64];

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t pages_own_start(void)
{
    return janus_self.base + FLAT_OWN_AREA;
}

uint64_t pages_own_end(void)
{
    return janus_self.base + FLAT_OWN_AREA_END;
}

uint64_t pages_total(void)
{
    static uint64_t bytes;
    uint64_t left;

    if (!bytes)
        system_memory(&bytes, &left);
    return bytes / PAGE_BYTES;
}

static long set_aside(uint64_t pages)
{
    long free;

    while ((free = system_set_aside(pages)) == -EAGAIN)
        continue;
    return free;
}

uint64_t pages_left(void)
{
    static bool kernel_knows_pool;

    if (!kernel_knows_pool)
        kernel_knows_pool = pages_total() && set_aside(0) == 0;
    return kernel_call(SYS_FLAT_FREE);
}

void pages_spare_for_constructor(void)
{
    set_aside(smaller(pages_left() / 8, KEPT_PAGES));
}

/* Returns whether the constructor still has any. */
static bool set_more_aside(void)
{
    const uint64_t left = pages_left();
    const uint64_t kept = left < 2ULL * STEP_PAGES ? 0 : smaller(left / 2, CONSTRUCTORS_PAGES);

    return set_aside(left - kept) >= STEP_PAGES && kept;
}

/* What one step has passed. */
struct step {
    long error; /* 0, -ENOMEM, or -EEXIST if a page is in the way */
    uint64_t bytes;
    bool were_mapped;
};

static struct step step(long number, root_id root, uint64_t start, uint64_t end, uint32_t access,
                        root_id source_root, uint64_t source)
{
    for (bool may_get_more = true;;) {
        const long result = kernel_call(number, root, start, end, access, source_root, source);

        if (result >= 0)
            return (struct step){0, (result & ~FLAT_WERE_MAPPED) * PAGE_BYTES,
                                 result & FLAT_WERE_MAPPED};
        if (result == KERNEL_IN_USE)
            return (struct step){.error = -EEXIST};
        if (result == KERNEL_BUSY)
            __builtin_ia32_pause();
        else if (result != KERNEL_OUT_OF_MEMORY)
            janus_abort();
        else if (may_get_more)
            may_get_more = set_more_aside();
        else
            return (struct step){.error = -ENOMEM};
    }
}

static long root_step(long number, root_id root)
{
    return step(number, root, 0, 0, 0, 0, 0).error;
}

long pages_make_root(root_id *root)
{
    for (uint64_t word = 0; word < FLAT_MAX_ROOTS / 64; word++) {
        const uint64_t free = ~roots_in_use[word] & (word ? UINT64_MAX : ~1ULL);

        if (!free)
            continue;
        const root_id number = word * 64 + __builtin_ctzll(free);

        if (root_step(SYS_FLAT_ADD_ROOT, number) < 0)
            break;
        roots_in_use[word] |= free & -free;
        *root = number;
        return 0;
    }
    return -ENOMEM;
}

void pages_drop_root(root_id root)
{
    if (root_step(SYS_FLAT_DROP_ROOT, root) < 0)
        janus_abort();
    roots_in_use[root / 64] &= ~(1ULL << root % 64);
}

void pages_enter(root_id root)
{
    root_step(SYS_FLAT_ENTER, root);
}

long pages_fill(root_id root, uint64_t address, uint32_t access)
{
    const struct step filled =
        step(SYS_FLAT_FILL, root, address, address + PAGE_BYTES, access, 0, 0);

    return filled.error ? filled.error : !filled.were_mapped;
}

/* One step that adds pages, up to the first that is there. */
static struct step add(long number, root_id root, uint64_t start, uint64_t end, uint32_t access,
                       uint64_t source)
{
    const struct step added = step(number, root, start, end, access, root, source);

    if (added.error != -EEXIST)
        return added;
    const struct step first = step(SYS_FLAT_LOOK, root, start, end, 0, 0, 0);

    if (first.were_mapped)
        return (struct step){0};
    return step(number, root, start, start + first.bytes, access, root, source);
}

long pages_fill_absent(root_id root, uint64_t start, uint64_t end, uint32_t access)
{
    struct step added = add(SYS_FLAT_FILL, root, start, end, access | FLAT_ONLY_NEW, 0);

    if (added.error)
        added = add(SYS_FLAT_FILL, root, start, start + PAGE_BYTES, access | FLAT_ONLY_NEW, 0);
    return added.error ? added.error : (long)(added.bytes / PAGE_BYTES);
}

long pages_borrow(root_id root, uint64_t start, uint64_t end, uint64_t source, uint32_t access)
{
    const struct step added = add(SYS_FLAT_SHARE, root, start, end, access | FLAT_BORROWED, source);

    return added.were_mapped ? (long)(added.bytes / PAGE_BYTES) : added.error;
}

long pages_share(root_id root, uint64_t address, uint64_t source, uint32_t access)
{
    const long error =
        step(SYS_FLAT_SHARE, root, address, address + PAGE_BYTES, access, root, source).error;

    return error == -EEXIST ? 0 : error ? error : 1;
}

/* For the calls that cannot fail. Returns how many pages were there. */
static uint64_t step_through(long number, root_id root, uint64_t start, uint64_t end,
                             uint32_t access)
{
    uint64_t mapped = 0;

    while (start < end) {
        const struct step passed = step(number, root, start, end, access, 0, 0);

        mapped += passed.were_mapped ? passed.bytes : 0;
        start += passed.bytes;
    }
    return mapped / PAGE_BYTES;
}

void pages_protect(root_id root, uint64_t start, uint64_t end, uint32_t access)
{
    step_through(SYS_FLAT_PROTECT, root, start, end, access);
}

uint64_t pages_discard(root_id root, uint64_t start, uint64_t end)
{
    return step_through(SYS_FLAT_UNMAP, root, start, end, 0);
}

uint64_t pages_count(root_id root, uint64_t start, uint64_t end)
{
    return step_through(SYS_FLAT_LOOK, root, start, end, 0);
}

/* All of them, or none. */
static long alias(root_id root, uint64_t to, root_id from, uint64_t start, uint64_t end)
{
    for (uint64_t done = 0; done < end - start;) {
        const struct step passed = step(SYS_FLAT_SHARE, root, to + done, to + (end - start),
                                        FLAT_SAME_ACCESS, from, start + done);

        if (passed.error) {
            pages_discard(root, to, to + done);
            return passed.error;
        }
        done += passed.bytes;
    }
    return 0;
}

long pages_fork(root_id to, root_id from, uint64_t start, uint64_t end)
{
    const uint64_t pages =
        step_through(SYS_FLAT_PROTECT, from, start, end, FLAT_SAME_ACCESS | FLAT_BORROWED);

    return pages && alias(to, start, from, start, end) < 0 ? -ENOMEM : (long)pages;
}

long pages_move(root_id root, uint64_t start, uint64_t end, uint64_t to)
{
    const long error = alias(root, to, root, start, end);

    if (!error)
        pages_discard(root, start, end);
    return error;
}
