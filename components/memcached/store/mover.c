/* Stands in for 1.6.38's slabs_mover.c, whose thread would wake each second to find no slab. */
#include "upstream.h"

#if MEMCACHED_PATCH > 18
struct slab_rebal_thread {
    char unused;
};

struct slab_rebal_thread *start_slab_maintenance_thread(void *storage)
{
    static struct slab_rebal_thread none;

    (void)storage;
    return &none;
}

void stop_slab_maintenance_thread(struct slab_rebal_thread *mover)
{
    (void)mover;
}

void slab_maintenance_pause(struct slab_rebal_thread *mover)
{
    (void)mover;
}

void slab_maintenance_resume(struct slab_rebal_thread *mover)
{
    (void)mover;
}

static bool is_class(int number)
{
    return number >= SLAB_GLOBAL_PAGE_POOL && number <= MAX_NUMBER_OF_SLAB_CLASSES;
}

enum reassign_result_type slabs_reassign(struct slab_rebal_thread *mover, int from, int to,
                                         int flags)
{
    (void)mover;
    (void)flags;
    if (from == to)
        return REASSIGN_SRC_DST_SAME;
    return is_class(from) && is_class(to) ? REASSIGN_NOSPARE : REASSIGN_BADCLASS;
}
#endif
