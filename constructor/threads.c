#include "constructor/threads.h"

#include <errno.h>
#include <interfaces/sched_admin.h>
#include <interfaces/system.h>

#include "constructor/image.h"
#include "constructor/loader.h"
#include "constructor/memory.h"

enum {
    /* libc soon moves a thread that it asked for to a stack of its own. */
    FIRST_STEPS_STACK_PAGES = 4,
};

static uint32_t next_id = BOOT_THREAD_ID + 1;

/* The components that the thread being made can enter. */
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

/* Lists the home first. Any thread may fault, and so enter the constructor. */
static void find_reach(const struct component *home)
{
    while (reach.count)
        reach.is_listed[reach.ids[--reach.count]] = false;
    add_to_reach(component_id(home));
    add_to_reach(CONSTRUCTOR_ID);
    for (uint32_t i = 0; i < reach.count; i++) {
        const struct component *component = &components[reach.ids[i]];

        for (uint32_t link = 0; link < component->plan->link_count; link++)
            add_to_reach(image_links(component)[link].server);
    }
}

static uint64_t mapped_pages(const struct component *component, uint64_t stack_pages)
{
    return stack_pages + pages_for(THREAD_AREA_BYTES + component->plan->program.tls_bytes);
}

/* At the end of the thread's stride. The unmapped rest of the stride is its guard. */
static long map_stack(const struct component *component, uint32_t thread, uint64_t stack_pages,
                      const struct component *payer)
{
    uint64_t pages = mapped_pages(component, stack_pages);

    return memory_map_zeros(
        component, STACK_AREA + (thread + 1ULL) * STACK_STRIDE - pages * PAGE_BYTES, pages, payer);
}

static uint64_t stack_pages_in(uint32_t place, uint64_t home_stack_pages)
{
    return place == 0 ? home_stack_pages : components[reach.ids[place]].plan->stack_pages;
}

/* Makes the kernel's thread in `slot`: its id, or a negated errno value. */
static long make_thread(struct component *home, uint64_t stack_pages, uint64_t argument,
                        uint32_t *slot)
{
    uint64_t needed = 1;

    if (next_id == MAX_THREADS || home->thread_count >= home->plan->thread_limit)
        return -EAGAIN;
    find_reach(home);
    for (uint32_t i = 0; i < reach.count; i++) {
        uint64_t pages = mapped_pages(&components[reach.ids[i]], stack_pages_in(i, stack_pages));

        needed += pages + node_pages(pages);
    }
    if (needed > pool_free_pages(home))
        return -ENOMEM;

    uint32_t id = next_id++;
    home->thread_count++;
    for (uint32_t i = 0; i < reach.count; i++) {
        if (map_stack(&components[reach.ids[i]], id, stack_pages_in(i, stack_pages), home) < 0)
            return -ENOMEM;
    }
    *slot = slot_allocate();
    if (kernel_call(SYS_THREAD_CREATE, home->pool, *slot, id, home->capability,
                    home->base + home->plan->program.start, argument) < 0)
        return -ESRCH;
    return id;
}

static long give_to_scheduler(uint32_t id, uint32_t slot)
{
    return loader_grant(&components[SCHEDULER_ID], THREAD_SLOTS + id, slot);
}

long threads_start(struct component *home, uint64_t stack_pages, uint64_t argument)
{
    uint32_t slot = 0;

    janus_lock(&resource_lock);
    long id = make_thread(home, stack_pages, argument, &slot);
    janus_unlock(&resource_lock);
    if (id < 0)
        return id;
    if (give_to_scheduler(id, slot) < 0 ||
        sched_admin_thread_add(id, home->identity, home->plan->priority) < 0)
        return -EAGAIN;
    return id;
}

long threads_start_scheduler(void)
{
    struct component *scheduler = &components[SCHEDULER_ID];
    uint64_t stack_pages = scheduler->plan->stack_pages;
    uint32_t slot = 0;
    long id = make_thread(scheduler, stack_pages, 0, &slot);
    long events = memory_map_zeros(scheduler, DEVICE_AREA, 1, scheduler);

    if (id < 0 || events < 0 ||
        map_stack(scheduler, BOOT_THREAD_ID, stack_pages, &components[CONSTRUCTOR_ID]) < 0)
        return KERNEL_OUT_OF_MEMORY;
    if (kernel_call(SYS_CORE_SET_SCHEDULER, BOOT_SLOT_CORE, slot, scheduler->pool, events) < 0 ||
        give_to_scheduler(id, slot) < 0 ||
        give_to_scheduler(BOOT_THREAD_ID, BOOT_SLOT_THREAD) < 0 ||
        loader_grant(scheduler, SLOT_TIMER, BOOT_SLOT_TIMER) < 0)
        return KERNEL_BAD_CAPABILITY;
    return kernel_call(SYS_CORE_START_SCHEDULER, BOOT_SLOT_CORE);
}

long serve_system_thread_create(uint64_t argument, uint32_t *thread)
{
    long id = threads_start(calling_component(), FIRST_STEPS_STACK_PAGES, argument);

    if (id < 0)
        return id;
    *thread = id;
    return 0;
}
