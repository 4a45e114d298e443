#include <interfaces/memcached.h>
#include <interfaces/owner.h>
#include <stdlib.h>
#include <string.h>

static struct janus_region shared;
static uint64_t own_connection;

void janus_init(void)
{
    if (memcached_share(4096, &shared) < 0 ||
        memcached_open(MEMCACHED_STREAM, shared.id, &own_connection) < 0)
        exit(EXIT_FAILURE);
}

long serve_owner_reveal(uint64_t *connection, uint32_t *region)
{
    *connection = own_connection;
    *region = shared.id;
    return 0;
}

long serve_owner_answers(void)
{
    uint32_t consumed = 0;
    uint32_t produced = 0;

    strcpy(shared.base, "mn\r\n");
    return memcached_exchange(own_connection, 0, 4, 100, &consumed, &produced) == MEMCACHED_IDLE &&
           produced == 4 && memcmp(shared.base, "mn\r\nMN\r\n", 8) == 0;
}

long serve_owner_open_all(uint32_t *count, int32_t *refusal)
{
    uint64_t connection;

    while ((*refusal = (int32_t)memcached_open(MEMCACHED_STREAM, shared.id, &connection)) == 0)
        ++*count;
    return 0;
}
