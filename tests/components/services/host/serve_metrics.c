/* The metrics server with 10,000 made-up tenants, on a port of 127.0.0.1 that it prints. */
#include <janus.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "components/metrics/snapshot.h"

enum {
    TENANTS = 10000,
};

struct snapshot snapshot;

void snapshot_take(void)
{
    static struct component_status components[TENANTS];

    for (uint32_t id = 0; id < TENANTS; id++) {
        components[id] = (struct component_status){true, true, {.threads = id}, {UINT64_MAX}};
        components[id].report.state = id % REPORTED_STATES;
        components[id].report.cpu_nanoseconds = 1002003004;
        (void)snprintf(components[id].report.name, REPORT_NAME_BYTES, "%032u", id);
    }
    snapshot = (struct snapshot){.core_count = 2, .id_count = TENANTS, .components = components};
}

int __real_bind(int socket, const struct sockaddr *address, socklen_t length);
int __wrap_bind(int socket);

int __wrap_bind(int socket)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;

    if (__real_bind(socket, (struct sockaddr *)&address, length) < 0 || listen(socket, 1) < 0 ||
        getsockname(socket, (struct sockaddr *)&address, &length) < 0)
        return -1;
    printf("%u\n", ntohs(address.sin_port));
    return fflush(stdout);
}

int main(void)
{
    setenv("janus.port", "0", 1);
    janus_init();
    getchar();
    _Exit(0);
}
