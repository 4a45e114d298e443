/* memcached's binary protocol. */
#include "protocol.h"

#include <proto_bin.c> // NOLINT(bugprone-suspicious-include)
