/*
 * An 8-byte message to another component, and its answer, over two Patina channels. The same
 * program is both ends: the one with the param `echo_to` answers, and the one with `echo` measures.
 */
#include <patina.h>

#include "bench/channel/trips.h"
#include "bench/component.h"

static patina_handle inward, outward, event;

static void connect_to(const char *peer, uint32_t port)
{
    inward = must(patina_channel_from(peer, port, sizeof(uint64_t), 8));
    outward = must(patina_channel_to(peer, port, JANUS_FOREVER));
    if (trips[port].uses_events) {
        event = must(patina_event_create());
        must(patina_event_add(event, inward));
    }
}

static inline __attribute__((always_inline)) long receive(uint64_t *message, bool uses_events)
{
    patina_handle source = uses_events ? patina_event_wait(event, JANUS_FOREVER) : inward;

    return patina_channel_receive(source, message, sizeof(*message), JANUS_FOREVER);
}

/* Until the other end closes. */
static inline __attribute__((always_inline)) void echo(bool uses_events)
{
    uint64_t message;

    while (receive(&message, uses_events) >= 0) {
        message++;
        patina_channel_send(outward, &message, sizeof(message), JANUS_FOREVER);
    }
}

static inline __attribute__((always_inline)) void measure(bool uses_events)
{
    while (meter_wants_more()) {
        uint64_t question = meter.rounds;
        uint64_t answer = 0;
        uint64_t start = meter_start();

        patina_channel_send(outward, &question, sizeof(question), JANUS_FOREVER);
        long length = receive(&answer, uses_events);
        meter_stop(start);
        meter_check(must(length) == sizeof(answer) && answer == question + 1, "an answer is wrong");
    }
}

int main(void)
{
    const char *measurer = getenv("echo_to");

    /* With the param `name`, only the first kind of trip. */
    for (uint32_t i = 0; i < (getenv("name") ? 1 : TRIP_COUNT); i++) {
        run_at(measurer && trips[i].echo_is_higher ? HIGHER_PRIORITY : USUAL_PRIORITY);
        connect_to(measurer ? measurer : param("echo", "echo"), i);
        if (measurer) {
            trips[i].uses_events ? echo(true) : echo(false);
            continue;
        }
        meter_begin(param("name", trips[i].name));
        trips[i].uses_events ? measure(true) : measure(false);
        meter_report();
        must(patina_close(outward));
    }
    return 0;
}
