/* What is left when the manager has gone. */
#include <interfaces/chanmgr.h>
#include <interfaces/control.h>

#include "driver.h"

static patina_handle inward, outward;

static void *receive_anew(void *unused)
{
    (void)unused;
    return (void *)receive_number(inward, FOREVER);
}

static void channels_outlast_their_manager(void)
{
    command(0, TASK_ECHO, 0, THEN_CLOSE);
    inward = from_peer(0);
    outward = to_peer(0);
    CHECK(send_number(outward, 0, FOREVER) == 0 && receive_number(inward, FOREVER) == 0);
    /* Each end needs the manager for its first wait once they are connected. */
    const _Atomic uint64_t *sleeper = &ring_of(outward)->memory->sides[RECEIVER].sleeper;
    do
        CHECK_TIMES_OUT(receive_number(inward, end));
    while (*sleeper == 0 || *sleeper & SLEEPER_NEEDS_RELAY);
    must(control_destroy(janus_find("chanmgr")));
    for (long i = 0; i < 20; i++)
        CHECK(send_number(outward, i, FOREVER) == 0 && receive_number(inward, FOREVER) == i);
    CHECK(patina_channel_from("driver", 5, 8, 1) == JANUS_SERVER_DIED);
}

/* With no manager to do it, the constructor parts the two ends. */
static void a_dead_peers_memory_goes_anyway(void)
{
    uint32_t self = janus_find("driver"), manager = janus_find("chanmgr");
    uint8_t status = 0;

    must(control_destroy(janus_find(peers[0])));
    must(control_await_gone(janus_find(peers[0]), FOREVER, &status));
    CHECK(send_number(outward, 0, FOREVER) == -EPIPE);
    must(control_await_gone(manager, FOREVER, &status));
    must(control_create(manager));
    must(control_await_ready(manager, FOREVER));
    CHECK(result_of(start_at(10, receive_anew, 0)) == JANUS_SERVER_DIED);
    must(chanmgr_offer(object_of(inward)->remote->region, self, PORT, 8ULL << 32 | 1));
    must(patina_channel_to("driver", PORT, NO_WAIT));
}

void run_manager_checks(void)
{
    RUN(channels_outlast_their_manager);
    RUN(a_dead_peers_memory_goes_anyway);
}
