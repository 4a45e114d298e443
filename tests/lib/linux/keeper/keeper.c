/*
 * Runs the Linux instances that its params name, one after another. After each, the machine's free
 * memory must be level, and its own memory as it was.
 */
#include <interfaces/sched.h>
#include <interfaces/system_status.h>
#include <janus.h>
#include <string.h>

#include "lib/runtime/reports.h"
#include "tests/support/lifecycle.h"

enum {
    MILLISECOND = 1000000,
    CANARY_WORDS = 1 << 15,
};

static volatile uint64_t canary[CANARY_WORDS];
static uint64_t free_memory;

static struct component_report report_of(uint32_t instance)
{
    struct component_report report = {0};

    CHECK(system_status_component(instance, (uint64_t)&report) == 0);
    CHECK(report.memory_used <= report.memory_limit);
    return report;
}

static bool ends_within(uint32_t instance, uint64_t nanoseconds)
{
    uint8_t status;

    return control_await_gone(instance, janus_now() + nanoseconds, &status) == 0;
}

static void until_it_ends(uint32_t instance)
{
    while (!ends_within(instance, 20ULL * MILLISECOND))
        report_of(instance);
}

/* And for a while longer, since nothing tells whether it will ever end. */
static void until_it_is_full(uint32_t instance)
{
    while (!ends_within(instance, 2ULL * MILLISECOND)) {
        const struct component_report report = report_of(instance);

        if (report.memory_used > report.memory_limit / 3 * 2) {
            ends_within(instance, 20ULL * MILLISECOND);
            return;
        }
    }
}

static void at_all_stages(uint32_t instance)
{
    for (uint64_t round = 0; round < 16; round++) {
        sched_block(janus_now() + round * round * 30000);
        control_destroy(instance);
        await_gone(instance);
        CHECK(control_create(instance) == 0);
    }
}

static void measuring_its_time(uint32_t instance)
{
    const uint64_t start = janus_now(), before = report_of(instance).cpu_nanoseconds;

    CHECK(!ends_within(instance, 500ULL * MILLISECOND));
    const uint64_t used = report_of(instance).cpu_nanoseconds - before;

    printf("it had %lu%% of a core\n", used * 100 / (janus_now() - start));
}

static void run_each(const char *param, void (*watch)(uint32_t))
{
    for (char *rest = getenv(param), *name; (name = strsep(&rest, " "));) {
        const uint32_t instance = janus_find(name);
        uint64_t now_free = 0;

        CHECK(control_create(instance) == 0);
        watch(instance);
        control_destroy(instance);
        await_gone(instance);
        CHECK(control_free_memory(&now_free) == 0 && now_free == free_memory);
        for (uint64_t i = 0; i < CANARY_WORDS; i++)
            CHECK(canary[i] == ~i);
        printf("all is well after %s\n", name);
    }
}

int main(void)
{
    for (uint64_t i = 0; i < CANARY_WORDS; i++)
        canary[i] = ~i;
    CHECK(control_free_memory(&free_memory) == 0);
    run_each("ending", until_it_ends);
    run_each("growing", until_it_is_full);
    run_each("stopped", at_all_stages);
    run_each("timed", measuring_its_time);
    return 0;
}
