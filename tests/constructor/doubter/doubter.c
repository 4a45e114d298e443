/* Destroys a component whose thread it keeps from running, and so from ending. */
#include <interfaces/control.h>

#include "tests/lib/libc/check.h"

int main(void)
{
    uint32_t starved = janus_find("starved");
    uint8_t status = 0;

    CHECK(control_destroy(starved) == 0);
    for (uint64_t end = janus_now() + 2000000; janus_now() < end;)
        continue;
    CHECK(control_create(starved) == -EEXIST);
    CHECK(control_await_gone(starved, JANUS_FOREVER, &status) == 0);
    return 0;
}
