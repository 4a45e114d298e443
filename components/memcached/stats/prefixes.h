/* `stats detail`: a keyspace's requests, by the start of their keys. */
#pragma once

#include "../state/keyspaces.h"

void prefixes_clear(struct keyspace *keyspace);
