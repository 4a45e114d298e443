/* Reads the params and brings the network up. */
#include <interfaces/sched.h>
#include <janus.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "fail.h"
#include "link.h"
#include "net/dhcp/message.h"
#include "net/fragments.h"
#include "net/state/configure.h"
#include "net/state/flows.h"
#include "net/state/routes.h"
#include "net/state/tenants.h"
#include "poller.h"
#include "presence.h"
#include "timers.h"

enum {
    MIB = 1 << 20,
    /* The threads' stacks, libc's heap and page tables. */
    OWN_BYTES = MIB * 3 / 4,
    /* What malloc adds to a tenant's record, and its list of a few ports. */
    TENANT_EXTRA_BYTES = 128,
    /* More than any driver takes. The NIC is not known yet when the queues are sized. */
    DRIVER_RESERVE_BYTES = 7 * MIB,
};

static const char *address;
static sem_t link_has_started;

static uint32_t buffers_needed(void)
{
    return tenants_buffer_limit() + EARLY_FRAGMENTS;
}

/* Each of a tenant's clients may have a few packets on their way, so spare memory goes to queues.
 */
static void lengthen_queues(void)
{
    size_t free_bytes = (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t needed = OWN_BYTES + DRIVER_RESERVE_BYTES + link_memory(buffers_needed());

    if (free_bytes > needed)
        tenants_offer_buffers((free_bytes - needed) / (link_memory(1) - link_memory(0)));
}

void fail_for_memory(void)
{
    size_t bytes = OWN_BYTES + tenant_count * (sizeof(struct tenant) + TENANT_EXTRA_BYTES) +
                   flows_bytes(tenant_count) + identifications_bytes(tenant_count) +
                   link_memory(buffers_needed());

    FAIL("`memory` is too small: with %u tenant%s it must be %zuM", tenant_count,
         tenant_count == 1 ? "" : "s", (bytes + MIB - 1) / MIB);
}

/* Gives `apply` the param's text, and returns that. */
static const char *configure(const char *key, const char *fallback,
                             const char *(*apply)(const char *))
{
    const char *given = getenv(key);
    const char *text = given ? given : fallback;
    const char *problem = apply(text);

    if (problem == TENANTS_NEED_MEMORY)
        fail_for_memory();
    if (problem)
        FAIL("param `%s` is \"%.64s\"%s: %s", key, text, given ? "" : " by default", problem);
    return text;
}

static void start_thread(void *(*run)(void *))
{
    pthread_t thread;

    /* The spec's `threads` could be the cause too, but far more seldom is. */
    if (pthread_create(&thread, NULL, run, NULL) != 0) {
        (void)fputs("cannot start a thread: `threads` must be 5 or more, or else\n", stderr);
        fail_for_memory();
    }
}

static void *receive_thread(void *unused)
{
    (void)unused;
    poller_run();
}

/* Drivers need more stack to start than the first thread has. */
static void *timers_thread(void *unused)
{
    presence_introduce(link_start(buffers_needed(), &host.mac), address);

    uint64_t deadline = timers_run();
    start_thread(receive_thread);
    sem_post(&link_has_started);
    for (;;) {
        sched_block(deadline);
        deadline = timers_run();
    }
    return unused;
}

void janus_init(void)
{
    address = configure("address", "10.0.2.15/24", host_set_address);
    configure("gateway", host.uses_dhcp ? "" : "10.0.2.2", host_set_gateway);
    configure("address6", "auto", host6_set_address);
    configure("gateway6", "", host6_set_gateway);
    configure("dns", host.uses_dhcp ? "dhcp" : "10.0.2.3", host_set_dns);
    configure("poll", "adaptive", poller_configure);
    configure("janus.connect", "", configure_connect);
    configure("janus.ports", "", configure_ports);
    if (host.uses_dhcp && machine_ports[swap16(DHCP_CLIENT_PORT)].component)
        FAIL("port %d is granted to a tenant, but `address = \"dhcp\"` needs it", DHCP_CLIENT_PORT);

    lengthen_queues();
    sem_init(&link_has_started, 0, 0);
    start_thread(timers_thread);
    while (sem_wait(&link_has_started) != 0)
        continue;
}
