/* Seeded faults and control, little of it waited for, while every puppet works. */
#include <stdlib.h>

#include "director.h"

uint32_t random_below(uint32_t limit)
{
    static uint64_t state;

    if (!state)
        state = strtoul(getenv("seed"), NULL, 10);
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static uint32_t some_puppet(void)
{
    const uint32_t puppets[] = {cast.mortal, cast.phoenix, cast.heir, cast.grandchild};

    return puppets[random_below(sizeof puppets / sizeof *puppets)];
}

static void disturb(uint32_t puppet)
{
    switch (random_below(10)) {
    case 0:
        TELL(puppet, CRASH, CRASH_read_null);
        break;
    case 1:
        TELL(puppet, ON_PTHREAD | CRASH_AFTER_YIELD, CRASH_read_null);
        TELL(puppet, STORE_USE_LIBC);
        break;
    case 2:
        EXPECT(control_destroy(random_below(4) ? puppet : cast.store), ==, 0);
        break;
    case 3:
        TELL(puppet, random_below(2) ? STORE_CRASH : EXIT);
        break;
    case 4:
        EXPECT(control_revoke(cast.store, puppet), >=, 0);
        break;
    case 5:
        TELL(puppet, DELEGATE, cast.store, some_puppet());
        break;
    default:
        control_create(cast.store);
        control_create(puppet);
        EXPECT(control_delegate(cast.store, puppet), >=, 0);
        /* Or the director could outrun the other cores, and find nobody to disturb. */
        if (random_below(4) == 0)
            control_await_ready(puppet, janus_now() + 100 * MILLISECOND);
    }
}

static void a_storm_of_faults_and_orders_leaves_a_sound_system(void)
{
    for (long step = 10 * strtol(getenv("rounds"), NULL, 10); step; step--) {
        uint32_t puppet = some_puppet();

        if (TELL(puppet, COUNT_CALLS) == 1)
            TELL(puppet, ON_MAIN | WORK);
        EXPECT(sleep_for(random_below(200 * MICROSECOND)), ==, 0);
        disturb(some_puppet());
    }
    /* Chance may have spared it so far. */
    destroy(cast.store);
    create(cast.store);
    EXPECT(TELL(cast.store, STORE_CRASH), ==, JANUS_SERVER_DIED);
    destroy(cast.store);
    destroy(cast.mortal);
    create(cast.store);
    create(cast.mortal);
    control_delegate(cast.store, cast.mortal);
    EXPECT(TELL(cast.mortal, STORE_USE_LIBC), ==, 1);
}

void run_storm(void)
{
    RUN(a_storm_of_faults_and_orders_leaves_a_sound_system);
}
