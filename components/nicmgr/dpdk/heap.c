/* DPDK's heap is libc's. No device sees it. */
#include "backend.h"

#include <malloc.h>
#include <rte_malloc.h>

#include "../fail.h"

void *rte_malloc_socket(const char *type __rte_unused, size_t size, unsigned align,
                        int socket __rte_unused)
{
    void *memory = NULL;

    /* Drivers allocate only while they start, and cannot do without. */
    if (posix_memalign(&memory, RTE_MAX(align, 1U * RTE_CACHE_LINE_SIZE), size) == ENOMEM)
        fail_for_memory();
    return memory;
}

void *rte_zmalloc_socket(const char *type, size_t size, unsigned align, int socket)
{
    void *memory = rte_malloc_socket(type, size, align, socket);

    return memory ? memset(memory, 0, size) : NULL;
}

void *rte_malloc(const char *type, size_t size, unsigned align)
{
    return rte_malloc_socket(type, size, align, SOCKET_ID_ANY);
}

void *rte_zmalloc(const char *type, size_t size, unsigned align)
{
    return rte_zmalloc_socket(type, size, align, SOCKET_ID_ANY);
}

void *rte_realloc(void *ptr, size_t size, unsigned int align)
{
    void *moved = rte_malloc_socket(NULL, size, align, SOCKET_ID_ANY);

    if (moved && ptr) {
        memcpy(moved, ptr, RTE_MIN(size, malloc_usable_size(ptr)));
        free(ptr);
    }
    return moved;
}

void rte_free(void *ptr)
{
    free(ptr);
}
