#include "constructor/stacks.h"

#include "constructor/image.h"
#include "constructor/memory.h"
#include "constructor/try.h"

/* The components that one home's threads can enter, the home first. */
static struct {
    uint32_t count;
    uint16_t ids[MAX_COMPONENTS];
    bool is_listed[MAX_COMPONENTS];
} reach;

static void add_to_reach(uint32_t id)
{
    if (!reach.is_listed[id]) {
        reach.is_listed[id] = true;
        reach.ids[reach.count++] = id;
    }
}

static const struct component *reached(uint32_t place)
{
    return &components[reach.ids[place]];
}

/* Links count whether they are held or not, so delegation never needs memory. */
static void find_reach(const struct component *home)
{
    if (reach.count && reached(0) == home)
        return;
    while (reach.count)
        reach.is_listed[reach.ids[--reach.count]] = false;
    add_to_reach(component_id(home));
    /* Any thread may fault. */
    add_to_reach(CONSTRUCTOR_ID);
    for (uint32_t i = 0; i < reach.count; i++) {
        for (uint32_t link = 0; link < reached(i)->plan->link_count; link++)
            add_to_reach(image_links(reached(i))[link].server);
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

static uint64_t pages_at(uint32_t place, uint64_t home_stack_pages)
{
    return place ? server_pages(reached(place)) : with_thread_area(reached(0), home_stack_pages);
}

long stacks_reserve(const struct component *home)
{
    find_reach(home);
    for (uint32_t i = 0; i < reach.count; i++)
        TRY(memory_reserve_strides(reached(i), stride_offset(home->first_thread),
                                   (uint64_t)home->plan->thread_limit * STACK_STRIDE));
    return 0;
}

bool stacks_map(const struct component *home, uint32_t thread, uint64_t home_stack_pages)
{
    uint64_t needed = 1;

    find_reach(home);
    for (uint32_t i = 0; i < reach.count; i++) {
        uint64_t pages = pages_at(i, home_stack_pages);

        needed += pages + (pages + PAGES_PER_NODE - 1) / PAGES_PER_NODE;
    }
    if (needed > pool_free_pages(home))
        return false;
    for (uint32_t i = 0; i < reach.count; i++) {
        uint64_t pages = pages_at(i, home_stack_pages);

        memory_map_zeros(reached(i), stack_offset(thread, pages), pages, home);
    }
    return true;
}

void stacks_unmap(const struct component *home, uint32_t thread)
{
    find_reach(home);
    for (uint32_t i = 0; i < reach.count; i++)
        memory_clear_stride(reached(i), stride_offset(thread), STACK_STRIDE);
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
        for (uint32_t i = 0; i < home->instance.thread_count; i++) {
            /* The kernel refuses at once if this thread has no stack there. */
            for (uint64_t page = 1; page <= server_pages(server); page++) {
                if (kernel_call(SYS_PAGE_TABLE_WIPE, server->page_table,
                                server->base + stack_offset(home->first_thread + i, page)) < 0)
                    break;
            }
        }
    }
}
