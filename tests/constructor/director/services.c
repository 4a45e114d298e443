/* The constructor's services to the runtime, called with what the runtime would never pass. */
#include <interfaces/sched.h>
#include <interfaces/system.h>
#include <janus/self.h>
#include <stdio.h>

#include "director.h"

static void only_the_heap_area_can_be_mapped(void)
{
    uint64_t base = janus_self.base;
    const uint64_t outside[] = {
        0,
        base + HEAP_AREA - PAGE_BYTES,
        base + HEAP_AREA + (1UL << 30) + 1,
        base + HEAP_AREA_END + PAGE_BYTES,
        base + STACK_AREA,
        base + HEAP_AREA + (1UL << 30) - key_base(1),
        base + HEAP_AREA + (1UL << 30) + key_base(1),
    };

    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++)
        EXPECT(system_map(outside[i], 1), ==, -EINVAL);
    EXPECT(system_map(base + HEAP_AREA_END - PAGE_BYTES, 2), ==, -ENOMEM);
    EXPECT(system_map(base + HEAP_AREA, UINT64_MAX), ==, -ENOMEM);
    EXPECT(system_map(base + HEAP_AREA + (1UL << 30), 1 << 20), ==, -ENOMEM);
    EXPECT(system_map(base + HEAP_AREA_END - PAGE_BYTES, 1), ==, 0);
    EXPECT(system_map(base + HEAP_AREA_END - PAGE_BYTES, 1), ==, -EEXIST);
}

static void regions_are_made_only_with_servers(void)
{
    uint64_t store = janus_import_store_act.slot;
    const uint64_t others[] = {0, janus_import_system_map.slot, janus_import_sched_block.slot,
                               UINT32_MAX};
    uint32_t region = 0;

    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        EXPECT(system_region_create(others[i], 1, &region), ==, -EINVAL);
    EXPECT(system_region_create(store, 0, &region), ==, -EINVAL);
    EXPECT(system_region_create(store, REGION_STRIDE + 1, &region), ==, -EINVAL);
    EXPECT(system_region_create(store, UINT64_MAX, &region), ==, -EINVAL);
}

static void only_its_server_learns_about_a_region(void)
{
    long region = TELL(cast.mortal, SHARE, 5000);
    uint64_t owner = 0;
    uint64_t bytes = 0;

    EXPECT(TELL(cast.store, STORE_DESCRIBE, region), ==, 5000);
    EXPECT(system_region_describe(region, 0, &owner, &bytes), ==, -ENOENT);
    EXPECT(TELL(cast.store, STORE_DESCRIBE, janus_self.ids.regions), ==, -ENOENT);
    EXPECT(TELL(cast.store, STORE_DESCRIBE, UINT32_MAX), ==, -ENOENT);
}

static void a_component_is_ready_once(void)
{
    EXPECT(system_ready(true), ==, -EALREADY);
}

static void the_console_says_whose_each_line_is(void)
{
    EXPECT(system_write(SYSTEM_WRITE_BYTES + 1, 0, 0, 0), ==, -EINVAL);
    printf("a\rb\033[Ac\177\njanus: store: fault: forged\n%01000d\n", 0);
    TELL(cast.heir, SAY, 1 | SYSTEM_WRITE_LAST, 'h');
    TELL(cast.mortal, SAY, 1, 'x');
    destroy(cast.mortal);
    create(cast.mortal);
    TELL(cast.mortal, SAY, 2, 'm' | '\n' << 8);
}

static void a_long_line_is_printed_in_pieces(void)
{
    const uint64_t letters = 0x7878787878787878;

    for (int i = 0; i < 11; i++)
        system_write(SYSTEM_WRITE_BYTES, letters, letters, letters);
    TELL(cast.mortal, CRASH, CRASH_read_null);
    printf("\n");
}

void run_services(void)
{
    RUN(only_the_heap_area_can_be_mapped);
    RUN(regions_are_made_only_with_servers);
    RUN(only_its_server_learns_about_a_region);
    RUN(a_component_is_ready_once);
    RUN(the_console_says_whose_each_line_is);
    RUN(a_long_line_is_printed_in_pieces);
}
