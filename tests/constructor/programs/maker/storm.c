#include "storm.h"

#include <errno.h>
#include <interfaces/control.h>
#include <interfaces/desk.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 4,
    PROGRAMS = 4,
    LONGEST_WAIT = 20 * 1000 * 1000,
};

enum deed {
    LOAD,
    CREATE,
    REPLACE,
    DELETE,
    DESTROY,
    START,
    MISLEAD,
    DEEDS,
};

static const int allowed[DEEDS][8] = {
    [LOAD] = {EMFILE},
    [CREATE] = {EBADF, EAGAIN},
    [REPLACE] = {ESRCH, EBADF, EBUSY, ECHILD, ETIMEDOUT, ECANCELED},
    [DELETE] = {ESRCH, ETIMEDOUT},
    [DESTROY] = {ESRCH},
    [START] = {ESRCH, EEXIST},
};

static struct {
    long (*load)(void);
    uint32_t first_id;
    uint32_t count;
    long rounds;
} orders;
static _Atomic long programs[PROGRAMS];
static _Atomic long successes[DEEDS];

static long act(enum deed deed, unsigned *seed)
{
    static const uint32_t mischief[] = {DESK_REST, DESK_FAULT, DESK_EXIT, DESK_HANG, DESK_BUSY};
    const uint32_t id = orders.first_id + rand_r(seed) % orders.count;
    const uint64_t deadline = janus_now() + rand_r(seed) % LONGEST_WAIT;
    _Atomic long *program = &programs[rand_r(seed) % PROGRAMS];
    uint32_t made = 0;

    switch (deed) {
    case LOAD:
        control_unload(atomic_exchange(program, -1));
        const long loaded = orders.load();
        control_unload(atomic_exchange(program, loaded));
        return loaded;
    case CREATE:
        return control_create_from(*program, &made);
    case REPLACE:
        return control_replace(id, *program, deadline);
    case DELETE:
        return control_delete(id, deadline);
    case DESTROY:
        return control_destroy(id);
    case START:
        return control_create(id);
    default:
        return desk_put(rand_r(seed) % 2 ? DESK_INIT : DESK_MAIN, mischief[rand_r(seed) % 5]);
    }
}

static void *rage(void *number)
{
    unsigned seed = (uintptr_t)number;

    for (long round = 0; round < orders.rounds; round++) {
        const enum deed deed = rand_r(&seed) % DEEDS;
        const long status = act(deed, &seed);
        const int *error = allowed[deed];

        while (*error && -*error != status)
            error++;
        if (status < 0 && !*error) {
            printf("deed %d gave %ld\n", deed, status);
            exit(1);
        }
        successes[deed] += status >= 0;
    }
    return NULL;
}

void storm(long (*load)(void), uint32_t first_id, uint32_t count, long rounds)
{
    pthread_t threads[THREADS];

    orders = (__typeof__(orders)){load, first_id, count, rounds};
    for (uintptr_t i = 0; i < THREADS; i++) {
        janus_create_threads_on(i % __builtin_popcountll(janus_cores()));
        if (pthread_create(&threads[i], NULL, rage, (void *)i) != 0)
            exit(1);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (uint32_t id = first_id; id < first_id + count; id++)
        control_delete(id, JANUS_FOREVER);
    for (int i = 0; i < PROGRAMS; i++)
        control_unload(programs[i]);
    desk_put(DESK_INIT, DESK_REST);
    printf("the storm made %ld, replaced %ld and deleted %ld\n", successes[CREATE],
           successes[REPLACE], successes[DELETE]);
}
