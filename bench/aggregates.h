/*
 * A tenant's request with some lookups, from its text to its reply's, with no network. Janus and
 * Linux both run the aggregating tenant's own code, and differ in how it reaches memcached.
 */
#pragma once

#include <string.h>

#include "bench/meter.h"
#include "components/aggregating-tenant/aggregate.h"

/* As in composer/bench/workload.py. */
enum {
    ITEM_COUNT = 100,
    KEY_BYTES = 16,
    VALUE_BYTES = 135,
    MAX_LOOKUPS = 5,
};

static struct item {
    char key[KEY_BYTES + 1];
    char value[VALUE_BYTES + 1];
} items[ITEM_COUNT];

static inline void make_items(void (*store)(const struct item *))
{
    for (int i = 0; i < ITEM_COUNT; i++) {
        (void)snprintf(items[i].key, sizeof(items[i].key), "janus-bench-%04d", i);
        for (int byte = 0; byte < VALUE_BYTES; byte++)
            items[i].value[byte] = items[i].key[byte % KEY_BYTES];
        store(&items[i]);
    }
}

static inline void time_aggregates(int lookups)
{
    static char reply[AGGREGATE_MAX_REPLY];
    static char name[] = "aggregate-N";

    name[sizeof(name) - 2] = (char)('0' + lookups);
    for (meter_begin(name); meter_wants_more();) {
        char line[sizeof("get") + MAX_LOOKUPS * (KEY_BYTES + 1)];
        char values[MAX_LOOKUPS * VALUE_BYTES + 1];
        char expected[sizeof(line) + sizeof(values) + 32];
        char *line_end = stpcpy(line, "get");
        char *values_end = values;

        for (int i = 0; i < lookups; i++) {
            const struct item *item = &items[(meter.rounds * lookups + i) % ITEM_COUNT];

            line_end = stpcpy(stpcpy(line_end, i ? "," : " "), item->key);
            values_end = stpcpy(values_end, item->value);
        }
        size_t expected_length =
            snprintf(expected, sizeof(expected), "VALUE%s 0 %d\r\n%s\r\nEND\r\n", line + 3,
                     lookups * VALUE_BYTES, values);
        uint64_t start = meter_start();
        size_t length = aggregate(line, line_end - line, reply);

        meter_stop(start);
        meter_check(length == expected_length && memcmp(reply, expected, length) == 0,
                    "a reply is wrong");
    }
    meter_report();
}
