/* Runs every case, or with the param `only` that one, and prints a line before and after each. */
#include <interfaces/cue_a.h>
#include <interfaces/cue_b.h>
#include <interfaces/cue_c.h>
#include <interfaces/cue_d.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "director.h"

struct cast cast;

static jmp_buf end_of_case;
static bool is_in_case;

long tell(uint32_t component, uint32_t order, uint64_t x, uint64_t y, uint64_t z)
{
    if (component == cast.mortal)
        return cue_a_act(order, x, y, z);
    if (component == cast.phoenix)
        return cue_b_act(order, x, y, z);
    if (component == cast.heir)
        return cue_c_act(order, x, y, z);
    if (component == cast.grandchild)
        return cue_d_act(order, x, y, z);
    return store_act(order, x, y, z);
}

void fail(const char *file, int line, const char *claim, long left, long right)
{
    printf("FAILED %s:%d: %s, with %ld and %ld\n", file, line, claim, left, right);
    if (!is_in_case)
        abort();
    longjmp(end_of_case, 1);
}

static uint64_t in_a_while(void)
{
    return janus_now() + 20ULL * SECOND;
}

void await_ready(uint32_t component)
{
    EXPECT(control_await_ready(component, in_a_while()), ==, 0);
}

uint8_t await_gone(uint32_t component)
{
    uint8_t status = 0;

    EXPECT(control_await_gone(component, in_a_while(), &status), ==, 0);
    return status;
}

void create(uint32_t component)
{
    EXPECT(control_create(component), ==, 0);
    await_ready(component);
}

void destroy(uint32_t component)
{
    EXPECT(control_destroy(component), ==, 0);
    await_gone(component);
}

bool lingers(uint32_t component)
{
    uint8_t status = 0;

    return control_await_gone(component, janus_now() + 100 * MILLISECOND, &status) == -ETIMEDOUT;
}

void crash(uint32_t puppet)
{
    EXPECT(TELL(puppet, CRASH, CRASH_read_null), ==, JANUS_SERVER_DIED);
}

void send_into_store(uint32_t puppet, uint32_t order)
{
    EXPECT(TELL(puppet, order), ==, 0);
    EXPECT(TELL(cast.store, STORE_AWAIT_ENTRY), ==, 0);
}

uint64_t free_memory(void)
{
    uint64_t bytes = 0;

    EXPECT(control_free_memory(&bytes), ==, 0);
    return bytes;
}

static void set_stage(void)
{
    control_delegate(cast.store, cast.mortal);
    control_delegate(cast.store, cast.phoenix);
    control_revoke(cast.store, cast.heir);
    control_revoke(cast.store, cast.grandchild);
    create(cast.store);
    create(cast.mortal);
    create(cast.phoenix);
    create(cast.heir);
    create(cast.grandchild);
}

/* The store goes first, in case a thread is stuck in it. */
static void clear_stage(void)
{
    uint8_t status = 0;

    destroy(cast.store);
    for (uint32_t id = cast.store; control_await_gone(id, 0, &status) != -ESRCH; id++) {
        if (id != cast.director)
            destroy(id);
    }
}

void run(const char *name, void (*test)(void))
{
    if (getenv("only") && strcmp(getenv("only"), name) != 0)
        return;
    uint64_t before = free_memory();

    printf("begin %s\n", name);
    set_stage();
    if (setjmp(end_of_case) == 0) {
        is_in_case = true;
        test();
    }
    is_in_case = false;
    clear_stage();
    EXPECT(free_memory(), ==, before);
    printf("end %s\n", name);
}

int main(void)
{
    cast = (struct cast){janus_find("director"), janus_find("store"), janus_find("mortal"),
                         janus_find("phoenix"),  janus_find("heir"),  janus_find("grandchild")};
    run_crashes();
    run_deaths();
    run_departures();
    run_restarts();
    run_delegation();
    run_lifecycle();
    run_threads();
    run_pauses();
    run_limits();
    run_services();
    run_rogue();
    run_storm();
    return 0;
}
