#include "spaces.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Pages of one node that follow each other in RAM too, with the same attributes. */
struct run {
    uint64_t address;
    uint64_t entry; /* of the first */
    uint64_t bytes;
};

/* In the order of their addresses. */
struct runs {
    struct run *all;
    size_t count;
    size_t room;
};

struct space {
    uint64_t page_table;
    struct process process;
    struct runs mapped;
    struct space *next;
};

unsigned char *ram;

static int ram_file;
static struct space *spaces;

void spaces_init(uint64_t ram_bytes)
{
    ram_file = memfd_create("janus-ram", 0);
    if (ram_file < 0 || ftruncate(ram_file, ram_bytes) < 0)
        fail("make the machine's memory");
    ram = mmap(NULL, ram_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ram_file, 0);
    if (ram == MAP_FAILED)
        fail("map the machine's memory");
}

static void *allocated(void *memory)
{
    if (!memory)
        fail("allocate memory");
    return memory;
}

static struct space *find_space(uint64_t page_table)
{
    struct space *space = spaces;

    while (space && space->page_table != page_table)
        space = space->next;
    if (space)
        return space;
    space = allocated(malloc(sizeof *space));
    *space = (struct space){.page_table = page_table, .process = process_start(), .next = spaces};
    return spaces = space;
}

const struct process *space_process(uint64_t page_table)
{
    return &find_space(page_table)->process;
}

static void add_page(struct runs *runs, uint64_t address, uint64_t entry)
{
    if (runs->count && paging_index(address, 1)) {
        struct run *last = &runs->all[runs->count - 1];

        if (last->address + last->bytes == address && last->entry + last->bytes == entry) {
            last->bytes += PAGE_BYTES;
            return;
        }
    }
    if (runs->count == runs->room) {
        runs->room = 2 * runs->room + NODE_ENTRIES;
        runs->all = allocated(reallocarray(runs->all, runs->room, sizeof *runs->all));
    }
    runs->all[runs->count++] = (struct run){address, entry, PAGE_BYTES};
}

/* `prefix` holds the indexes that lead to this node. */
static void add_node(struct runs *runs, uint64_t node, unsigned level, uint64_t prefix)
{
    uint64_t *entries = physical_to_kernel(node & PAGE_ADDRESS);

    for (uint64_t i = 0; i < NODE_ENTRIES; i++) {
        if (~entries[i] & (PAGE_USER | PAGE_PRESENT))
            continue;
        /* As a CPU would, before it lets anything use the page. */
        if (level == 1)
            add_page(runs, (prefix * NODE_ENTRIES + i) * PAGE_BYTES, entries[i] |= PAGE_ACCESSED);
        else
            add_node(runs, entries[i], level - 1, prefix * NODE_ENTRIES + i);
    }
}

static void unmap(const struct process *process, const struct run *run)
{
    process_call(process, "unmap pages", SYS_munmap, (uint64_t[6]){run->address, run->bytes});
}

/* Populated at once, so that Linux takes no page fault while a benchmark runs. */
static void map(const struct process *process, const struct run *run)
{
    uint64_t key = run->entry / paging_key(1) % KEY_COUNT;
    uint64_t permissions = PROT_READ | (run->entry & PAGE_WRITABLE ? PROT_WRITE : 0) |
                           (run->entry & PAGE_NO_EXECUTE ? 0 : PROT_EXEC);

    process_call(process, "map pages", SYS_mmap,
                 (uint64_t[6]){run->address, run->bytes, permissions,
                               MAP_SHARED | MAP_FIXED_NOREPLACE | MAP_POPULATE, ram_file,
                               run->entry & PAGE_ADDRESS});
    process_call(process, "give pages their key", SYS_pkey_mprotect,
                 (uint64_t[6]){run->address, run->bytes, permissions, key});
}

/* Acts on each of `these` that is not among `those`, and says whether there was one. */
static bool for_missing(const struct process *process, const struct runs *these,
                        const struct runs *those,
                        void (*act)(const struct process *, const struct run *))
{
    bool has_acted = false;

    for (size_t i = 0, j = 0; i < these->count; i++) {
        while (j < those->count && those->all[j].address < these->all[i].address)
            j++;
        if (j == those->count ||
            __builtin_memcmp(&those->all[j], &these->all[i], sizeof(struct run))) {
            act(process, &these->all[i]);
            has_acted = true;
        }
    }
    return has_acted;
}

bool space_update(uint64_t page_table)
{
    struct space *space = find_space(page_table);
    struct runs wanted = {0};

    add_node(&wanted, page_table, ROOT_LEVEL, 0);
    bool has_lost = for_missing(&space->process, &space->mapped, &wanted, unmap);
    bool has_gained = for_missing(&space->process, &wanted, &space->mapped, map);
    free(space->mapped.all);
    space->mapped = wanted;
    return has_lost || has_gained;
}
