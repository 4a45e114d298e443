/*
 * At `start_ms`, and at the priority `runs_at`, it waits in the ward or in a rendezvous with the
 * server that `calls` names. Once told of the stop, it keeps the CPU. With `kills`, it is the
 * cause.
 */
#include <interfaces/control.h>
#include <interfaces/l4ipc.h>
#include <interfaces/ward.h>
#include <janus/self.h>

#include "tests/components/sched/realtime/scene.h"

static long wait_for_stop(void)
{
    uint64_t reply = 0, unused;

    if (!getenv("calls"))
        return ward_linger();
    long status = l4ipc_call(janus_find(getenv("calls")), 0, 0, &reply, &unused);

    return status < 0 ? status : (long)reply;
}

static int crash_ward(void)
{
    const uint64_t start = janus_now();

    CHECK(ward_crash() == JANUS_SERVER_DIED);
    return printf("from %lu, the stop took %lu\n", start, janus_now() - start) < 0;
}

int main(void)
{
    take_priority(number("runs_at"));
    sleep_until(janus_now() + number("start_ms") * MS);
    if (is("kills", "ward"))
        return crash_ward();
    if (is("kills", "relay"))
        return control_destroy(janus_find("relay")) || control_destroy(janus_find("ward"));
    CHECK(wait_for_stop() == JANUS_SERVER_DIED);
    printf("told at %lu\n", janus_now());
    work(MS);
    return 0;
}
