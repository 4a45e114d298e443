/* Builds a component with the C library from its image, and runs it until it is ready. */
#include <interfaces/control.h>

#include "bench/component.h"

enum {
    MOST_SAMPLES = 100,
};

int main(void)
{
    uint32_t empty = must(janus_find("empty"));

    for (meter_begin_at_most("create", MOST_SAMPLES); meter_wants_more();) {
        uint8_t exit_status = 0;
        uint64_t start = meter_start();
        long created = control_create(empty);
        long ready = control_await_ready(empty, JANUS_FOREVER);

        meter_stop(start);
        must(created);
        must(ready);
        must(control_destroy(empty));
        must(control_await_gone(empty, JANUS_FOREVER, &exit_status));
    }
    meter_report();
    return 0;
}
