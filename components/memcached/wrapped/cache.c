/* memcached's stocks of buffers, for requests and replies. */
#include <stdlib.h>

#include "budget.h"

#define malloc budget_allocate

#include <cache.c> // NOLINT(bugprone-suspicious-include)
