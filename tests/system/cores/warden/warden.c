/* On core 0, takes things away from components that are running on the other cores. */
#include <interfaces/control.h>
#include <interfaces/depot.h>

#include "../cell.h"
#include "tests/components/sched/realtime/scene.h"
#include "tests/support/lifecycle.h"

enum {
    STATUS_FAULT = 70,
};

static uint32_t depot, inmate, lodger, hammer;

static uint64_t peek(uint32_t word)
{
    uint64_t value = 0;

    CHECK(depot_peek(word, &value) == 0);
    return value;
}

static void await_change(uint32_t word, uint64_t from)
{
    while (peek(word) == from)
        sleep_until(janus_now() + MS);
}

static long have_inmate_call(void)
{
    uint64_t answers = peek(ANSWERS);

    depot_poke(ORDER, CALL);
    await_change(ANSWERS, answers);
    await_change(ORDER, CALL);
    return (long)peek(STATUS);
}

static void a_revocation_interrupts_the_other_core(void)
{
    create(inmate);
    CHECK(have_inmate_call() == 0);
    uint64_t interrupts = peek(INTERRUPTS);
    CHECK(have_inmate_call() == 0 && peek(INTERRUPTS) == interrupts);
    long revoked = control_revoke(depot, inmate);
    CHECK(revoked > 0 && have_inmate_call() == JANUS_REVOKED);
    CHECK(peek(INTERRUPTS) > interrupts);
    CHECK(control_delegate(depot, inmate) == revoked && have_inmate_call() == 0);
}

static void a_revoked_thread_leaves_its_core(void)
{
    uint32_t thread = peek(THREAD);

    await_change(BEATS, peek(BEATS));
    CHECK(control_revoke_thread(thread) == 0);
    uint64_t beats = peek(BEATS);
    sleep_until(janus_now() + 20 * MS);
    CHECK(peek(BEATS) == beats);
    CHECK(control_delegate_thread(thread) == 0);
    await_change(BEATS, beats);
}

static void a_destroyed_component_stops_on_every_core(void)
{
    depot_poke(CELL_WORDS, true);
    await_change(BEATS, peek(BEATS));
    CHECK(control_destroy(inmate) == 0);
    uint64_t beats = peek(BEATS);
    sleep_until(janus_now() + 20 * MS);
    CHECK(peek(BEATS) == beats);
    depot_poke(CELL_WORDS, false);
    CHECK(await_gone(inmate) == 0);
}

static void a_fault_stops_threads_on_other_cores(void)
{
    create(inmate);
    await_change(BEATS, 0);
    depot_poke(ORDER, FAULT);
    CHECK(await_gone(inmate) == STATUS_FAULT);
}

/* Nothing else would empty that core's TLB: its one thread never leaves user mode. */
static void an_unmapped_region_is_gone_on_every_core(void)
{
    uint64_t word = 0;

    create(lodger);
    CHECK(depot_stare() == 0);
    await_change(STARES, 0);
    CHECK(control_destroy(lodger) == 0 && await_gone(lodger) == 0);
    CHECK(await_gone(depot) == STATUS_FAULT);
    CHECK(depot_peek(0, &word) == JANUS_SERVER_DIED);
}

/* The hammers check each answer, while all that they depend on comes and goes. */
static void a_storm_loses_nothing(void)
{
    uint64_t free_before = 0;
    uint64_t free_after = 0;

    CHECK(control_free_memory(&free_before) == 0);
    create(depot);
    create(hammer);
    srandom(1);
    for (uint64_t round = 0; round < number("rounds"); round++) {
        long choice = random() % 4;

        sleep_until(janus_now() + random() % 500 * US);
        if (choice == 0) {
            CHECK(control_revoke(depot, hammer) > 0 && control_delegate(depot, hammer) > 0);
        } else if (choice == 1) {
            CHECK(control_destroy(hammer) == 0 && await_gone(hammer) == 0);
            create(hammer);
        } else {
            CHECK(choice == 2 ? control_destroy(depot) == 0 : depot_crash() == JANUS_SERVER_DIED);
            CHECK(await_gone(depot) == (choice == 2 ? 0 : STATUS_FAULT));
            create(depot);
        }
    }
    CHECK(control_destroy(hammer) == 0 && await_gone(hammer) == 0);
    CHECK(control_destroy(depot) == 0 && await_gone(depot) == 0);
    CHECK(control_free_memory(&free_after) == 0 && free_after == free_before);
}

int main(void)
{
    depot = janus_find("depot");
    inmate = janus_find("inmate");
    lodger = janus_find("lodger");
    hammer = janus_find("hammer");
    RUN(a_revocation_interrupts_the_other_core);
    RUN(a_revoked_thread_leaves_its_core);
    RUN(a_destroyed_component_stops_on_every_core);
    RUN(a_fault_stops_threads_on_other_cores);
    RUN(an_unmapped_region_is_gone_on_every_core);
    RUN(a_storm_loses_nothing);
    return 0;
}
