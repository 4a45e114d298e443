/* The aggregating tenant: one request, several calls to memcached, one reply. */
#include <err.h>
#include <stdlib.h>

#include "conversation.h"
#include "lookup.h"

int main(void)
{
    long status = lookup_start();

    if (status < 0)
        errx(EXIT_FAILURE, "cannot share memory with memcached: %s", janus_strerror(status));

    size_t bytes = tenant_free_bytes() / 3 * 2;
    conversation_start(bytes);
    tenant_serve(conversation_buffer, sizeof conversation_buffer, "aggregates", bytes);
}
