/* Comes before each of memcached's protocols, and points it at the caller's keyspace. */
#pragma once

#include "../connections/budget.h"
#include "../state/keyspaces.h"
#include "../store/numbers.h"
#include "replaced.h"

/* Each of these follows `settings.`, so it names some setting and then goes on after a comma. */
#pragma GCC diagnostic ignored "-Wunused-value"
#define detail_enabled port, calling_keyspace()->detail_enabled
#define oldest_live port, calling_keyspace()->oldest_live
#define oldest_cas port, calling_keyspace()->oldest_cas

#define add_delta number_change
#define do_add_delta number_change_locked
#define write_and_free(upstream, text, length) budget_write_and_free(upstream, text, length)
