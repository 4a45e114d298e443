#include "constructor/memory/stacks.h"

#include "constructor/memory/mappings.h"
#include "constructor/memory/pool.h"
#include "constructor/state/reach.h"
#include "constructor/state/try.h"

static uint64_t stride_offset(uint32_t thread)
{
    return STACK_AREA + (uint64_t)thread * STACK_STRIDE;
}

/* A stack ends its thread's stride. The unmapped rest of the stride is its guard. */
static uint64_t stack_offset(uint32_t thread, uint64_t pages)
{
    return stride_offset(thread + 1) - pages * PAGE_BYTES;
}

static uint64_t with_thread_area(uint64_t stack_pages, uint64_t tls_bytes)
{
    return stack_pages + pages_for(THREAD_AREA_BYTES + tls_bytes);
}

static uint64_t server_pages(const struct component *server)
{
    return with_thread_area(server->template->stack_pages, server->template->tls_bytes);
}

static uint64_t pages_in(const struct component *component, const struct component *home,
                         uint64_t home_stack_pages)
{
    return component == home ? with_thread_area(home_stack_pages, home->program->shape.tls_bytes)
                             : server_pages(component);
}

/* With their leaf nodes, and a page for the thread itself. */
uint64_t stacks_pages(const struct component *home, uint64_t home_stack_pages)
{
    uint64_t needed = 1;

    FOR_EACH_REACHED (each, home) {
        uint64_t pages = pages_in(each, home, home_stack_pages);

        needed += pages + (pages + PAGES_PER_NODE - 1) / PAGES_PER_NODE;
        lock_pause();
    }
    return needed;
}

long stacks_reserve(const struct component *home, uint32_t first_thread, uint32_t threads)
{
    FOR_EACH_REACHED (each, home)
        TRY(memory_reserve_strides(each, stride_offset(first_thread),
                                   (uint64_t)threads * STACK_STRIDE));
    return 0;
}

bool stacks_map(const struct component *home, uint32_t thread, uint64_t home_stack_pages)
{
    if (stacks_pages(home, home_stack_pages) > pool_free_pages(home))
        return false;
    FOR_EACH_REACHED (each, home) {
        uint64_t pages = pages_in(each, home, home_stack_pages);

        memory_map_zeros((struct pages){each, stack_offset(thread, pages), pages}, home);
    }
    return true;
}

void stacks_unmap(const struct component *home, uint32_t thread)
{
    FOR_EACH_REACHED (each, home)
        memory_unmap((struct pages){each, stride_offset(thread), STACK_STRIDE / PAGE_BYTES});
}

long stacks_map_for_boot_thread(void)
{
    const struct component *scheduler = &components[SCHEDULER_ID];
    uint64_t pages = server_pages(scheduler);

    return memory_map_zeros((struct pages){scheduler, stack_offset(BOOT_THREAD_ID, pages), pages},
                            NULL);
}

void stacks_wipe(const struct component *server)
{
    FOR_EACH_VISITOR (home, server) {
        lock_pause();
        for (uint32_t i = 0; i < home->instance.thread_count; i++) {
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
