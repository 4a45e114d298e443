/* Runs on other cores than the warden, and makes no call or system call unless it is told to. */
#include <interfaces/depot.h>
#include <interfaces/system.h>
#include <stdatomic.h>

#include "../cell.h"
#include "kernel/abi/layout.h"
#include "kernel/abi/syscall.h"
#include "tests/components/sched/realtime/scene.h"

static volatile uint64_t *cell;

/* A wrong answer ends the inmate with status 1, which the warden sees. */
static long call(uint64_t value)
{
    static _Atomic uint64_t own_identity;
    uint64_t again = 0;
    uint64_t caller = 0;
    long status = depot_echo(value, &again, &caller);

    CHECK(status == 0 || status == JANUS_REVOKED || status == JANUS_SERVER_DIED);
    if (status == 0) {
        uint64_t known = atomic_exchange(&own_identity, caller);

        CHECK(again == value && (!known || known == caller));
    }
    return status;
}

static void *hammer(void *unused)
{
    for (uint64_t value = janus_thread();; value += 7)
        call(value);
    return unused;
}

static void *beat(void *unused)
{
    cell[THREAD] = janus_thread();
    for (;; cell[BEATS]++) {
        if (cell[ORDER] == CALL) {
            cell[STATUS] = call(cell[BEATS]);
            cell[INTERRUPTS] = kernel_call(SYS_COUNTER_READ, SLOT_COUNTERS, COUNTER_INTERRUPTS);
            cell[ANSWERS]++;
            cell[ORDER] = SPIN;
        }
    }
    return unused;
}

static void *fault_when_told(void *unused)
{
    while (cell[ORDER] != FAULT)
        sleep_until(janus_now() + MS);
    __builtin_trap();
    return unused;
}

void janus_init(void)
{
    struct janus_region region;
    uint32_t thread = 0;

    CHECK(system_thread_create(63, &thread) == -EINVAL);
    CHECK(system_thread_create(64, &thread) == -EINVAL);
    if (is("role", "hammer")) {
        for (uint32_t core = 0; core < MAX_CORES; core++) {
            if (janus_create_threads_on(core) == 0)
                spawn(hammer, NULL);
        }
        return;
    }
    CHECK(depot_share(CELL_WORDS * sizeof *cell, &region) == 0 && depot_attach(region.id) == 0);
    cell = region.base;
    spawn(fault_when_told, NULL);
    if (is("role", "beat")) {
        CHECK(janus_create_threads_on(1) == 0);
        spawn(beat, NULL);
    }
}
