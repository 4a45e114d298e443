/* Serves memcached's protocols, by passing every connection's bytes on to memcached. */
#include <err.h>
#include <stdlib.h>

#include "lib/tenant/tenant.h"

static struct janus_region region;

long backend_open(uint32_t kind, uint64_t *connection)
{
    return memcached_open(kind, region.id, connection);
}

long backend_exchange(uint64_t connection, uint32_t length, uint32_t room, uint32_t *consumed,
                      uint32_t *produced)
{
    return memcached_exchange(connection, 0, length, room, consumed, produced);
}

void backend_finish(uint64_t connection)
{
    memcached_finish(connection);
}

void backend_close(uint64_t connection)
{
    memcached_close(connection);
}

int main(void)
{
    long status = memcached_share(tenant_buffer_bytes(), &region);

    if (status < 0)
        errx(EXIT_FAILURE, "cannot share memory with memcached: %s", janus_strerror(status));
    tenant_serve(region.base, region.size, "memcached", 0);
}
