/* memcached's own header has no include guard. */
#pragma once

#include <memcached.h>
