/* The packet buffers: one contiguous zone, handed out from a stack, the warmest first. */
#include "backend.h"

#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_mbuf.h>

#include "../fail.h"

enum {
    CACHED_BUFFERS = 128
};

struct stack {
    unsigned count;
    void *buffers[];
};

static int stack_create(struct rte_mempool *pool)
{
    pool->pool_data = rte_zmalloc(NULL, sizeof(struct stack) + pool->size * sizeof(void *), 0);
    return 0;
}

static int stack_push(struct rte_mempool *pool, void *const *buffers, unsigned count)
{
    struct stack *stack = pool->pool_data;

    memcpy(&stack->buffers[stack->count], buffers, count * sizeof *buffers);
    stack->count += count;
    return 0;
}

static int stack_pop(struct rte_mempool *pool, void **buffers, unsigned count)
{
    struct stack *stack = pool->pool_data;

    if (count > stack->count)
        return -ENOBUFS;
    stack->count -= count;
    memcpy(buffers, &stack->buffers[stack->count], count * sizeof *buffers);
    return 0;
}

static unsigned stack_count(const struct rte_mempool *pool)
{
    return ((const struct stack *)pool->pool_data)->count;
}

/* A new mempool looks for its store by this name. Under our lock, it need not be a ring. */
static const struct rte_mempool_ops stack_operations = {
    .name = "ring_mp_mc",
    .alloc = stack_create,
    .enqueue = stack_push,
    .dequeue = stack_pop,
    .get_count = stack_count,
};

struct rte_mempool *pool_create(uint32_t buffers, uint16_t private_bytes)
{
    struct rte_pktmbuf_pool_private layout = {
        .mbuf_data_room_size = RTE_MBUF_DEFAULT_BUF_SIZE,
        .mbuf_priv_size = private_bytes,
    };

    rte_mempool_register_ops(&stack_operations);
    /* The flag lets a buffer span pages, which is safe since the whole zone is contiguous. */
    struct rte_mempool *pool = rte_mempool_create_empty(
        "packets", buffers, sizeof(struct rte_mbuf) + private_bytes + RTE_MBUF_DEFAULT_BUF_SIZE,
        CACHED_BUFFERS, sizeof layout, SOCKET_ID_ANY, RTE_MEMPOOL_F_NO_IOVA_CONTIG);
    if (!pool)
        FAIL("cannot make the pool of packet buffers: %s", rte_strerror(rte_errno));
    rte_pktmbuf_pool_init(pool, &layout);

    size_t stride = pool->header_size + pool->elt_size + pool->trailer_size;
    const struct rte_memzone *zone =
        rte_memzone_reserve("packet buffers", buffers * stride, SOCKET_ID_ANY, 0);
    if (!zone || rte_mempool_populate_iova(pool, zone->addr, zone->iova, zone->len, NULL, NULL) !=
                     (int)buffers)
        FAIL("cannot fill the pool with %u packet buffers", buffers);
    rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL);
    return pool;
}
