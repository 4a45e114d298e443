/* aggregate_lookup, through the memcached_items interface. */
#pragma once

/* Call once, before the first lookup. 0 or a negative status. */
long lookup_start(void);
