#include <interfaces/control.h>

#include "suites.h"

enum {
    LODGERS = 12,
};

static uint64_t free_memory(void)
{
    uint64_t bytes = 0;

    CHECK(control_free_memory(&bytes) == 0);
    return bytes;
}

static long create(uint32_t component)
{
    long status = control_create(component);

    return status < 0 ? status : control_await_ready(component, JANUS_FOREVER);
}

static void destroy(uint32_t component)
{
    uint8_t status = 0;

    CHECK(control_destroy(component) == 0);
    CHECK(control_await_gone(component, JANUS_FOREVER, &status) == 0);
}

/* The machine is too small for all lodgers and the giant. Each uses all of its pool. */
static void a_component_that_fits_the_free_memory_can_be_made_between_others(void)
{
    const uint64_t before = free_memory();
    const uint32_t first = janus_find("lodger-0");
    const uint32_t giant = janus_find("giant");

    for (uint32_t i = 0; i < LODGERS; i++)
        CHECK(create(first + i) == 0);
    CHECK(create(giant) == -ENOMEM);
    for (uint32_t i = 0; i < LODGERS; i += 2)
        destroy(first + i);
    CHECK(create(giant) == 0);
    destroy(giant);
    for (uint32_t i = 1; i < LODGERS; i += 2)
        destroy(first + i);
    CHECK(free_memory() == before);
}

void test_components(void)
{
    CASE(a_component_that_fits_the_free_memory_can_be_made_between_others);
}
