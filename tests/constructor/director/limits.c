/* Using up memory, threads and regions, and what a server lets a client say about a region. */
#include "director.h"
#include <janus/self.h>

/* As in the puppet's component.toml. */
enum {
    POOL_BYTES = 2 << 20,
    THREAD_LIMIT = 6,
    REGION_LIMIT = 3,
    TOUCHED = 2 * (uint8_t)STAIN,
};

static void use_up_threads_and_regions(uint32_t puppet)
{
    EXPECT(TELL(puppet, MAKE_THREADS, 100), ==, THREAD_LIMIT - 1);
    for (int i = 0; i < REGION_LIMIT; i++)
        EXPECT(TELL(puppet, STORE_TOUCH, TELL(puppet, SHARE, 4096), 0, 1), ==, TOUCHED);
    EXPECT(TELL(puppet, SHARE, 4096), ==, -EMFILE);
}

static void using_up_everything_takes_nothing_from_others(void)
{
    uint64_t memory = free_memory();

    use_up_threads_and_regions(cast.mortal);
    long heap = TELL(cast.mortal, USE_UP_HEAP);
    EXPECT(heap, >, 0);
    EXPECT(TELL(cast.mortal, STORE_USE_LIBC), ==, 1);
    use_up_threads_and_regions(cast.phoenix);
    EXPECT(TELL(cast.phoenix, USE_UP_HEAP), ==, heap);
    EXPECT(free_memory(), ==, memory);
}

static void an_empty_pool_makes_no_thread_or_region(void)
{
    EXPECT(TELL(cast.mortal, MAKE_THREADS, 1), ==, 1);
    long pages = TELL(cast.mortal, STAIN_POOL);

    EXPECT(pages * PAGE_BYTES, >, POOL_BYTES * 3 / 4);
    EXPECT(pages * PAGE_BYTES, <, POOL_BYTES);
    EXPECT(TELL(cast.mortal, MAKE_THREADS, 100), ==, 0);
    EXPECT(TELL(cast.mortal, MAKE_BARE_THREAD), ==, -ENOMEM);
    EXPECT(TELL(cast.mortal, SHARE, 4096), ==, -ENOMEM);
    /* Its fault needs no memory either. */
    EXPECT(TELL(cast.mortal, CRASH, CRASH_read_null), ==, JANUS_SERVER_DIED);
}

static void a_refused_region_costs_nothing(void)
{
    EXPECT(TELL(cast.mortal, SHARE, 0), ==, -EINVAL);
    EXPECT(TELL(cast.mortal, SHARE, REGION_STRIDE + 1), ==, -EINVAL);
    EXPECT(TELL(cast.mortal, SHARE, SIZE_MAX), ==, -EINVAL);
    EXPECT(TELL(cast.mortal, SHARE, POOL_BYTES), ==, -ENOMEM);
    use_up_threads_and_regions(cast.mortal);
}

static void a_server_checks_a_regions_bounds(void)
{
    long region = TELL(cast.mortal, SHARE, 8192);
    const uint64_t outside[][2] = {
        {0, 8193}, {8192, 1}, {8193, 0}, {1, UINT64_MAX}, {UINT64_MAX, 2}, {REGION_STRIDE, 1},
    };
    long uneven = TELL(cast.mortal, SHARE, 5000);

    EXPECT(TELL(cast.mortal, STORE_TOUCH, region, 0, 8192), ==, TOUCHED);
    EXPECT(TELL(cast.mortal, STORE_TOUCH, region, 8191, 1), ==, TOUCHED);
    EXPECT(TELL(cast.mortal, STORE_TOUCH, region, 8192, 0), ==, 0);
    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++)
        EXPECT(TELL(cast.mortal, STORE_TOUCH, region, outside[i][0], outside[i][1]), ==, -EFAULT);
    EXPECT(TELL(cast.mortal, STORE_TOUCH, uneven, 0, 5000), ==, TOUCHED);
    EXPECT(TELL(cast.mortal, STORE_TOUCH, uneven, 5000, 1), ==, -EFAULT);
}

static void a_region_is_its_clients_alone(void)
{
    long region = TELL(cast.mortal, SHARE, 8192);
    const uint32_t unmade[] = {0, region + 1, janus_self.ids.regions, UINT32_MAX};

    EXPECT(TELL(cast.phoenix, STORE_TOUCH, region, 0, 1), ==, -EFAULT);
    EXPECT(TELL(cast.mortal, STORE_TOUCH, region, 0, 1), ==, TOUCHED);
    EXPECT(TELL(cast.phoenix, STORE_TOUCH, region, 0, 1), ==, -EFAULT);
    for (size_t i = 0; i < sizeof unmade / sizeof *unmade; i++)
        EXPECT(TELL(cast.mortal, STORE_TOUCH, unmade[i], 0, 1), ==, -EFAULT);
    /* The server's own mapping of it is the server's alone. */
    long address = TELL(cast.mortal, STORE_KEEP, region);
    EXPECT(TELL(cast.grandchild, READ, address), ==, JANUS_SERVER_DIED);
}

static void a_region_ends_with_its_client(void)
{
    long region = TELL(cast.mortal, SHARE, 8192);

    EXPECT(TELL(cast.mortal, STORE_TOUCH, region, 0, 8192), ==, TOUCHED);
    destroy(cast.mortal);
    create(cast.mortal);
    EXPECT(TELL(cast.mortal, STORE_TOUCH, region, 0, 1), ==, -EFAULT);
    EXPECT(TELL(cast.mortal, SHARE, 4096), ==, region);
    EXPECT(TELL(cast.mortal, STORE_TOUCH, region, 0, 8192), ==, -EFAULT);
    EXPECT(TELL(cast.mortal, STORE_TOUCH, region, 0, 4096), ==, TOUCHED);
}

void run_limits(void)
{
    RUN(using_up_everything_takes_nothing_from_others);
    RUN(an_empty_pool_makes_no_thread_or_region);
    RUN(a_refused_region_costs_nothing);
    RUN(a_server_checks_a_regions_bounds);
    RUN(a_region_is_its_clients_alone);
    RUN(a_region_ends_with_its_client);
}
