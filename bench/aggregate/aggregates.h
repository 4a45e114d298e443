/*
 * A tenant's request with some lookups, from its text to its reply's, with no network. Janus and
 * Linux both run the aggregating tenant's own code, and differ in how it reaches memcached.
 * In a multi-get they give memcached the same text, and get the same text back.
 */
#pragma once

#include <string.h>

#include "bench/meter.h"
#include "components/aggregating-tenant/aggregate.h"

/* As in bench/harness/workload.py. */
enum {
    ITEM_COUNT = 100,
    ITEM_KEY_BYTES = 16,
    VALUE_BYTES = 135,
    MAX_LOOKUPS = 5,
};

static struct item {
    char key[ITEM_KEY_BYTES + 1];
    char value[VALUE_BYTES + 1];
} items[ITEM_COUNT];

static inline void make_items(void (*store)(const struct item *))
{
    for (int i = 0; i < ITEM_COUNT; i++) {
        (void)snprintf(items[i].key, sizeof(items[i].key), "janus-bench-%04d", i);
        for (int byte = 0; byte < VALUE_BYTES; byte++)
            items[i].value[byte] = items[i].key[byte % ITEM_KEY_BYTES];
        store(&items[i]);
    }
}

/* `respond` is `aggregate`, with whatever has to come before it. */
static inline __attribute__((always_inline)) void
time_aggregates(int lookups, size_t (*respond)(const char *, size_t, char *))
{
    static char reply[AGGREGATE_MAX_REPLY];
    static char name[] = "aggregate-N";

    name[sizeof(name) - 2] = (char)('0' + lookups);
    for (meter_begin(name); meter_wants_more();) {
        char line[sizeof("get") + MAX_LOOKUPS * (ITEM_KEY_BYTES + 1)];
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
        size_t length = respond(line, line_end - line, reply);

        meter_stop(start);
        meter_check(length == expected_length && memcmp(reply, expected, length) == 0,
                    "a reply is wrong");
    }
    meter_report();
}

/* `ask` returns the length of memcached's answer, and points at it. */
static inline void time_multiget(size_t (*ask)(const char *, size_t, const char **))
{
    char request[sizeof("get\r\n") + MAX_LOOKUPS * (ITEM_KEY_BYTES + 1)];
    char expected[MAX_LOOKUPS * (sizeof(struct item) + 32)];
    char *request_end = stpcpy(request, "get");
    char *expected_end = expected;

    for (int i = 0; i < MAX_LOOKUPS; i++) {
        request_end = stpcpy(stpcpy(request_end, " "), items[i].key);
        expected_end += sprintf(expected_end, "VALUE %s 0 %d\r\n%s\r\n", items[i].key, VALUE_BYTES,
                                items[i].value);
    }
    size_t request_length = stpcpy(request_end, "\r\n") - request;
    size_t expected_length = stpcpy(expected_end, "END\r\n") - expected;

    for (meter_begin("multiget-5"); meter_wants_more();) {
        const char *answer = NULL;
        uint64_t start = meter_start();
        size_t length = ask(request, request_length, &answer);

        meter_stop(start);
        meter_check(length == expected_length && memcmp(answer, expected, length) == 0,
                    "an answer is wrong");
    }
    meter_report();
}
