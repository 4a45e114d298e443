/* Runs the cases in turn. The param `seconds` has the time that each is given. */
#include <interfaces/control.h>
#include <interfaces/suite.h>
#include <janus.h>
#include <stdlib.h>

#include "tests/lib/libc/check.h"

static const uint64_t SECOND = 1000000000;

static _Atomic long current;

long serve_suite_current(void)
{
    return current;
}

int main(void)
{
    char *limits = getenv("seconds");
    long runner = janus_find("case");

    CHECK(limits && runner > 0);
    for (; *limits; current++) {
        uint64_t start = janus_now(), limit = strtoul(limits, &limits, 10) * SECOND;
        uint8_t status = 0;

        CHECK(control_create(runner) >= 0);
        bool hangs = control_await_gone(runner, start + limit, &status) == -ETIMEDOUT;
        if (hangs) {
            CHECK(control_destroy(runner) >= 0);
            CHECK(control_await_gone(runner, JANUS_FOREVER, &status) >= 0);
        }
        printf("case %ld: status %d after %lu s\n", current, hangs ? -1 : status,
               (janus_now() - start) / SECOND);
    }
    return 0;
}
