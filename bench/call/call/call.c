/* A null call and its return. The spec's placement picks the path, and its `name` says which. */
#include <interfaces/null.h>

#include "bench/component.h"

int main(void)
{
    uint64_t before = 0;
    uint64_t after = 0;

    must(null_count(&before));
    for (meter_begin(param("name", "call")); meter_wants_more();) {
        uint64_t start = meter_start();
        long status = null_nothing();

        meter_stop(start);
        must(status);
    }
    must(null_count(&after));
    meter_check(after - before == meter.rounds, "the server did not run every call");
    meter_report();
    return 0;
}
