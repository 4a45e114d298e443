/* A component with scan = false, which changes PKRU, FS and GS at the start of each call. */
#include <interfaces/rogue.h>
#include <janus/self.h>
#include <stdlib.h>

#include "director.h"
#include "gates/state.h"

static _Thread_local volatile long own_local;

static void an_unscanned_component_calls_and_is_called(void)
{
    uint32_t thread = janus_thread();

    create(janus_find("rogue"));
    own_local = 7;
    EXPECT(rogue_act(COUNT_CALLS, 0), ==, 1);
    EXPECT(rogue_act(THREAD_ID, 0), ==, thread);
    EXPECT(rogue_act(STORE_WHO, 0), ==, TELL(cast.mortal, STORE_WHO));
    /* The server finds its own thread-local data. */
    long stains = (TELL(cast.mortal, STAIN_STACK), TELL(cast.mortal, STAIN_STACK));
    EXPECT(rogue_act(STAIN_STACK, 0), ==, stains);
    EXPECT(own_local, ==, 7);
    EXPECT(janus_thread(), ==, thread);
}

static uint32_t own_rights(void)
{
    uint32_t rights = 0;

    if (janus_self.machine & MACHINE_USES_GATES)
        __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    return rights;
}

static void its_rights_reach_neither_caller_nor_server(void)
{
    long secret = TELL(cast.phoenix, SECRET_ADDRESS);
    uint32_t rights = own_rights();

    create(janus_find("rogue"));
    EXPECT(rogue_act(READ_THROUGH_SERVER, secret), ==, JANUS_SERVER_DIED);
    EXPECT(lingers(janus_find("rogue")), ==, true);
    EXPECT(own_rights(), ==, rights);
}

static void others_run_while_it_is_preempted(void)
{
    create(janus_find("rogue"));
    TELL(cast.mortal, ON_MAIN | STORE_USE_LIBC);
    TELL(cast.phoenix, ON_MAIN | SPIN);
    long before = TELL(cast.phoenix, SPINS_SO_FAR);

    EXPECT(rogue_act(SPIN, janus_now() + MILLISECOND), ==, 0);
    EXPECT(TELL(cast.phoenix, SPINS_SO_FAR), >, before);
    EXPECT(TELL(cast.mortal, JOIN), ==, 1);
}

static void it_reaches_nobodys_memory(void)
{
    static volatile long own_secret = STAIN;
    long secret = TELL(cast.mortal, SECRET_ADDRESS);
    const uint64_t attempts[][2] = {
        {READ, secret},           {WRITE, secret},       {READ, (uint64_t)&own_secret},
        {READ, RECORDS_ADDRESS},  {WRITE, DCBS_ADDRESS}, {READ, GATE_TABLES_ADDRESS + 2 * 4096},
        {WRITE, SCBS_ADDRESS},    {READ, GATES_ADDRESS}, {JUMP, CALLGATE_ADDRESS},
        {JUMP, (uint64_t)&abort},
    };

    for (size_t i = 0; i < sizeof attempts / sizeof *attempts; i++) {
        create(janus_find("rogue"));
        EXPECT(rogue_act(attempts[i][0], attempts[i][1]), ==, JANUS_SERVER_DIED);
        await_gone(janus_find("rogue"));
    }
    EXPECT(TELL(cast.mortal, READ, secret), ==, STAIN);
}

static void a_holder_passes_on_only_the_calls_that_it_has(void)
{
    create(janus_find("rogue"));
    EXPECT(rogue_act(DELEGATE, cast.heir), ==, 1);
    EXPECT(TELL(cast.heir, STORE_WHO), >, 0);
    EXPECT(TELL(cast.heir, STORE_KEPT_WORD), ==, JANUS_REVOKED);
}

void run_rogue(void)
{
    RUN(an_unscanned_component_calls_and_is_called);
    RUN(its_rights_reach_neither_caller_nor_server);
    RUN(others_run_while_it_is_preempted);
    RUN(it_reaches_nobodys_memory);
    RUN(a_holder_passes_on_only_the_calls_that_it_has);
}
