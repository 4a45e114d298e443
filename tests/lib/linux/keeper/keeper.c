/* Starts and destroys Linux instances at all stages of their lives. */
#include <interfaces/control.h>
#include <interfaces/sched.h>
#include <janus.h>

#include "tests/support/lifecycle.h"

int main(void)
{
    const uint32_t glutton = janus_find("glutton");
    const uint32_t toucher = janus_find("toucher");
    uint64_t before = 0;
    uint64_t after = 0;

    CHECK(control_free_memory(&before) == 0);
    for (uint64_t round = 0; round < 24; round++) {
        create(toucher);
        sched_block(janus_now() + round * round * 20000);
        CHECK(control_destroy(toucher) == 0 && await_gone(toucher) == 0);
    }
    CHECK(control_free_memory(&after) == 0 && after == before);

    for (int life = 0; life < 3; life++) {
        create(glutton);
        CHECK(await_gone(glutton) != 0);
    }
    CHECK(control_free_memory(&after) == 0 && after == before);
    puts("memory is level");

    create(toucher);
    CHECK(control_destroy(janus_find("pager")) == 0 && await_gone(toucher) != 0);
    return 0;
}
