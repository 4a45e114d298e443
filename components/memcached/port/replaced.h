/*
 * Every file of memcached's starts with this. It lets the port's functions take the place of those
 * that know only one cache, even for callers in the same file.
 */
#pragma once

#include "hashes.h"

/* In store/items.c */
#pragma weak do_item_alloc_chunk
#pragma weak do_item_alloc_pull
#pragma weak do_item_bump
#pragma weak get_cas_id
#pragma weak item_free
#pragma weak item_is_flushed
#pragma weak item_stats_sizes_add
#pragma weak item_stats_sizes_remove
#if MEMCACHED_PATCH > 18
#pragma weak item_flush_expired
#endif

/* In store/shares.c */
#pragma weak slabs_adjust_mem_limit

/* In stats/ */
#pragma weak append_stat
#pragma weak get_stats
#pragma weak item_cachedump
#pragma weak process_stats_conns
#pragma weak stats_reset
#pragma weak threadlocal_stats_aggregate
