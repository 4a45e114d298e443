/* Every node is this program, so nodes that share a key have the same addresses too. */
#include <assert.h>
#include <janus/self.h>
#include <stdlib.h>
#include <unistd.h>

#include "../walk.h"

static uint32_t own_id;
static volatile uint64_t own_number;

void janus_init(void)
{
    own_id = janus_find(janus_self.name);
    own_number = strtoul(getenv("number"), NULL, 10);
}

static void work(void)
{
    assert(janus_find("sched") > 0);
    assert(usleep(10) == 0);
}

long serve_left_walk(uint64_t route, uint32_t how, uint32_t caller, uint64_t calls,
                     uint64_t *digest, uint64_t *paths)
{
    uint64_t by_kernel = kernel_calls(how) - calls;
    long status = 0;

    assert(janus_component_id(janus_caller()) == caller && by_kernel <= 1);
    *paths = 1;
#ifndef IS_GROUND
    if (route != 1)
        status = take_step(route, how, own_id, digest, paths);
#endif
    if (route == 1 && how & CRASH_AT_END)
        __builtin_trap();
    if (route == 1 && how & WORK_AT_END)
        work();
    assert(janus_component_id(janus_caller()) == caller);
    *digest = *digest * 1000003 + own_number;
    *paths = *paths << 1 | by_kernel;
    return status;
}

__attribute__((alias("serve_left_walk"))) __typeof__(serve_left_walk) serve_right_walk;
