/* DPDK's memory zones, which are all that a device sees, are DMA memory. */
#include "backend.h"

#include <interfaces/device.h>
#include <rte_eal.h>
#include <rte_eal_paging.h>
#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_memzone.h>

#include "../fail.h"
#include "kernel/abi/boot.h"

/* DMA memory cannot be given back, so a freed zone waits to be used again. */
struct zone {
    struct rte_memzone memzone;
    struct zone *next;
    bool in_use;
};

static struct zone *zones;

size_t rte_mem_page_size(void)
{
    return PAGE_BYTES;
}

static struct zone *reuse_zone(size_t bytes)
{
    for (struct zone *zone = zones; zone; zone = zone->next) {
        if (!zone->in_use && zone->memzone.len == bytes) {
            memset(zone->memzone.addr, 0, bytes);
            return zone;
        }
    }
    return NULL;
}

static struct zone *make_zone(size_t bytes)
{
    struct zone *zone = calloc(1, sizeof *zone);
    uint64_t address = 0;
    uint64_t bus_address = 0;
    long status = zone ? device_dma_allocate(bytes / PAGE_BYTES, &address, &bus_address) : -ENOMEM;

    if (status < 0)
        fail_for_memory();
    zone->memzone = (struct rte_memzone){
        .iova = bus_address,
        .addr_64 = address,
        .len = bytes,
        .hugepage_sz = PAGE_BYTES,
    };
    zone->next = zones;
    zones = zone;
    return zone;
}

const struct rte_memzone *rte_memzone_lookup(const char *name)
{
    for (struct zone *zone = zones; zone; zone = zone->next) {
        if (zone->in_use && strcmp(zone->memzone.name, name) == 0)
            return &zone->memzone;
    }
    return NULL;
}

const struct rte_memzone *rte_memzone_reserve_aligned(const char *name, size_t len,
                                                      int socket_id __rte_unused,
                                                      unsigned flags __rte_unused, unsigned align)
{
    if (len == 0 || align > PAGE_BYTES || strlen(name) >= RTE_MEMZONE_NAMESIZE) {
        rte_errno = EINVAL;
        return NULL;
    }
    if (rte_memzone_lookup(name)) {
        rte_errno = EEXIST;
        return NULL;
    }

    size_t bytes = RTE_ALIGN_CEIL(len, PAGE_BYTES);
    struct zone *zone = reuse_zone(bytes);
    if (!zone)
        zone = make_zone(bytes);
    memcpy(zone->memzone.name, name, strlen(name) + 1);
    zone->in_use = true;
    return &zone->memzone;
}

const struct rte_memzone *rte_memzone_reserve(const char *name, size_t len, int socket_id,
                                              unsigned flags)
{
    return rte_memzone_reserve_aligned(name, len, socket_id, flags, RTE_CACHE_LINE_SIZE);
}

int rte_memzone_free(const struct rte_memzone *mz)
{
    for (struct zone *zone = zones; zone; zone = zone->next) {
        if (&zone->memzone == mz && zone->in_use) {
            zone->in_use = false;
            return 0;
        }
    }
    return -EINVAL;
}

/* The mempool asks about Linux's memory. There are no huge pages, lists of them or other heaps. */
int rte_eal_has_hugepages(void)
{
    return 0;
}

int rte_memseg_list_walk(rte_memseg_list_walk_t func __rte_unused, void *arg __rte_unused)
{
    return 0;
}

int rte_malloc_heap_socket_is_external(int socket_id __rte_unused)
{
    return 0;
}

/* 0 is "unknown". */
unsigned rte_memory_get_nchannel(void)
{
    return 0;
}

unsigned rte_memory_get_nrank(void)
{
    return 0;
}
