/* Starts and destroys Linux instances at all stages of their lives. */
#include <interfaces/control.h>
#include <interfaces/sched.h>
#include <janus.h>

#include "tests/lib/libc/check.h"

static void start(uint32_t id)
{
    CHECK(control_create(id) == 0 && control_await_ready(id, JANUS_FOREVER) == 0);
}

static uint8_t await_end(uint32_t id)
{
    uint8_t status = 0;

    CHECK(control_await_gone(id, JANUS_FOREVER, &status) == 0);
    return status;
}

int main(void)
{
    const uint32_t glutton = janus_find("glutton");
    const uint32_t toucher = janus_find("toucher");
    uint64_t before = 0;
    uint64_t after = 0;

    CHECK(control_free_memory(&before) == 0);
    for (uint64_t round = 0; round < 24; round++) {
        start(toucher);
        sched_block(janus_now() + round * round * 20000);
        CHECK(control_destroy(toucher) == 0 && await_end(toucher) == 0);
    }
    CHECK(control_free_memory(&after) == 0 && after == before);

    for (int life = 0; life < 3; life++) {
        start(glutton);
        CHECK(await_end(glutton) != 0);
    }
    CHECK(control_free_memory(&after) == 0 && after == before);
    puts("memory is level");

    start(toucher);
    CHECK(control_destroy(janus_find("pager")) == 0 && await_end(toucher) != 0);
    return 0;
}
