/* A rendezvous with l4-server: two words there, and two back. */
#include <interfaces/l4ipc.h>

#include "bench/component.h"

int main(void)
{
    uint32_t server = must(janus_find(param("server", "server")));

    for (meter_begin(param("name", "l4")); meter_wants_more();) {
        uint64_t round = meter.rounds;
        uint64_t sum = 0;
        uint64_t difference = 0;
        uint64_t start = meter_start();
        long status = l4ipc_call(server, round, 1, &sum, &difference);

        meter_stop(start);
        must(status);
        meter_check(sum == round + 1 && difference == round - 1, "an answer is wrong");
    }
    meter_report();
    return 0;
}
