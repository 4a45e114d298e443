/* Bystanders of a stop: `chained` threads that wait for one another, and `visitors` in the ward. */
#include <interfaces/ward.h>

#include "tests/components/sched/realtime/scene.h"

enum {
    THREADS = 200,
    STACK_BYTES = 16 << 10,
};

static pthread_mutex_t mutexes[THREADS + 1];
static uint64_t next_priority;

static void *stand_by(void *own)
{
    pthread_mutex_t *mutex = own;

    if (mutex - mutexes <= (long)number("visitors")) {
        take_priority(++next_priority);
        ward_linger();
    } else {
        pthread_mutex_lock(mutex);
        if (number("chained"))
            pthread_mutex_lock(mutex + 1 > &mutexes[THREADS] ? mutexes : mutex + 1);
    }
    sleep_until(JANUS_FOREVER);
    return NULL;
}

int main(void)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    pthread_mutex_lock(mutexes);
    for (int i = THREADS; i; i--) {
        CHECK(!pthread_create(&thread, &small, stand_by, &mutexes[i]));
        sched_yield_now();
    }
    sleep_until(JANUS_FOREVER);
}
