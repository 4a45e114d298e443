/* A server of all the others, which hears of each one's end. */
#include <interfaces/hub.h>

long serve_hub_visit(void)
{
    return 0;
}

void janus_client_gone(uint64_t client)
{
    (void)client;
}
