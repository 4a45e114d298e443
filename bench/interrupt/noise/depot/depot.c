/* A server with large initialised data, which ends when a client asks. */
#include <interfaces/depot.h>
#include <interfaces/system.h>
#include <janus.h>
#include <stdlib.h>

static volatile char table[1 << 20] = {1};

long serve_depot_cover(uint32_t window, uint32_t source)
{
    return system_region_cover(window, source, 0);
}

long serve_depot_crash(void)
{
    abort();
}

long serve_depot_leave(int32_t status)
{
    exit(status);
}

void janus_client_gone(uint64_t client)
{
    table[client % sizeof table]++;
}
