#pragma once

#include "upstream.h"

/* The life of the pthread that memcached made for the worker with this base. */
_Noreturn void worker_run(struct event_base *base);
