#include "constructor/stacks.h"

#include "constructor/image.h"
#include "constructor/memory.h"
#include "constructor/try.h"

enum {
    WORD_BITS = 64,
};

/* The components that one home's threads can enter: a bit for each id. */
struct reach {
    uint64_t words[MAX_COMPONENTS / WORD_BITS];
};

static void add_to_reach(struct reach *reach, uint32_t id)
{
    reach->words[id / WORD_BITS] |= 1ULL << id % WORD_BITS;
}

/* The one with the highest id below that one, or NULL. */
static const struct component *reached_below(const struct reach *reach, uint32_t id)
{
    uint32_t word = (id - 1) / WORD_BITS;
    uint64_t bits = reach->words[word] & UINT64_MAX >> -id % WORD_BITS;

    while (!bits && word)
        bits = reach->words[--word];
    return bits ? &components[word * WORD_BITS + WORD_BITS - 1 - __builtin_clzll(bits)] : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here. */
#define FOR_EACH_REACHED(each, reach)                                                              \
    for (const struct component *each = reached_below(reach, plan->component_count + 1); each;     \
         each = reached_below(reach, component_id(each)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Links count whether they are held or not, so delegation never needs memory. */
static void find_reach(const struct component *home, struct reach *reach)
{
    for (uint32_t word = 0; word <= plan->component_count / WORD_BITS; word++)
        reach->words[word] = 0;
    add_to_reach(reach, component_id(home));
    /* Any thread may fault, and then wait for a lock. */
    add_to_reach(reach, CONSTRUCTOR_ID);
    add_to_reach(reach, SCHEDULER_ID);
    /* Other servers precede their clients, so one pass downwards finds them all. */
    FOR_EACH_REACHED (client, reach) {
        for (uint32_t link = 0;
             component_id(client) > SCHEDULER_ID && link < client->plan->link_count; link++) {
            add_to_reach(reach, image_links(client)[link].server);
            lock_pause();
        }
    }
}

static uint64_t stride_offset(uint32_t thread)
{
    return STACK_AREA + (uint64_t)thread * STACK_STRIDE;
}

/* A stack ends its thread's stride. The unmapped rest of the stride is its guard. */
static uint64_t stack_offset(uint32_t thread, uint64_t pages)
{
    return stride_offset(thread + 1) - pages * PAGE_BYTES;
}

static uint64_t with_thread_area(const struct component *component, uint64_t stack_pages)
{
    return stack_pages + pages_for(THREAD_AREA_BYTES + component->plan->program.tls_bytes);
}

static uint64_t server_pages(const struct component *server)
{
    return with_thread_area(server, server->plan->stack_pages);
}

static uint64_t pages_in(const struct component *component, const struct component *home,
                         uint64_t home_stack_pages)
{
    return component == home ? with_thread_area(home, home_stack_pages) : server_pages(component);
}

/* With their leaf nodes, and a page for the thread itself. */
static uint64_t pages_needed(const struct reach *reach, const struct component *home,
                             uint64_t home_stack_pages)
{
    uint64_t needed = 1;

    FOR_EACH_REACHED (each, reach) {
        uint64_t pages = pages_in(each, home, home_stack_pages);

        needed += pages + (pages + PAGES_PER_NODE - 1) / PAGES_PER_NODE;
        lock_pause();
    }
    return needed;
}

uint64_t stacks_pages(const struct component *home, uint64_t home_stack_pages)
{
    struct reach reach;

    find_reach(home, &reach);
    return pages_needed(&reach, home, home_stack_pages);
}

long stacks_reserve(const struct component *home, uint32_t first_thread, uint32_t threads)
{
    struct reach reach;

    find_reach(home, &reach);
    FOR_EACH_REACHED (each, &reach)
        TRY(memory_reserve_strides(each, stride_offset(first_thread),
                                   (uint64_t)threads * STACK_STRIDE));
    return 0;
}

bool stacks_map(const struct component *home, uint32_t thread, uint64_t home_stack_pages)
{
    struct reach reach;

    find_reach(home, &reach);
    if (pages_needed(&reach, home, home_stack_pages) > pool_free_pages(home))
        return false;
    FOR_EACH_REACHED (each, &reach) {
        uint64_t pages = pages_in(each, home, home_stack_pages);

        memory_map_zeros(each, stack_offset(thread, pages), pages, home);
    }
    return true;
}

void stacks_unmap(const struct component *home, uint32_t thread)
{
    struct reach reach;

    find_reach(home, &reach);
    FOR_EACH_REACHED (each, &reach) {
        memory_clear_stride(each, stride_offset(thread), STACK_STRIDE);
        lock_pause();
    }
}

long stacks_map_for_boot_thread(void)
{
    const struct component *scheduler = &components[SCHEDULER_ID];
    uint64_t pages = server_pages(scheduler);

    return memory_map_zeros(scheduler, stack_offset(BOOT_THREAD_ID, pages), pages,
                            &components[CONSTRUCTOR_ID]);
}

void stacks_wipe(const struct component *server)
{
    FOR_EACH_COMPONENT (home, component_id(server) + 1) {
        lock_pause();
        /* One more than it has: the stacks of a thread that is being destroyed go in steps. */
        for (uint32_t i = 0; i <= home->instance.thread_count && i < home->plan->thread_limit;
             i++) {
            /* The kernel refuses at once if this thread has no stack there. */
            for (uint64_t page = 1; page <= server_pages(server); page++) {
                lock_pause();
                if (kernel_call(SYS_PAGE_TABLE_WIPE, server->page_table,
                                server->base + stack_offset(home->first_thread + i, page)) < 0)
                    break;
            }
        }
    }
}
