/* Counts the calls of many operations. The same program is the other end, as "echo". */
#include <interfaces/sched.h>
#include <semaphore.h>

#include "tests/lib/patina/counters.h"
#include "tests/lib/patina/tasks.h"

enum {
    OPERATIONS = 1000,
    USUAL = 20,
    HIGHER = 30,
};

static const struct trip {
    const char *name;
    int echo_priority;
    bool uses_events;
} trips[] = {
    {"channel_to_higher", HIGHER, false},
    {"channel_to_equal", USUAL, false},
    {"event_to_higher", HIGHER, true},
    {"event_to_equal", USUAL, true},
};

static patina_handle inward, outward, event, mutex, semaphore, local, timer;
static pthread_mutex_t posix_mutex;

static void measure(const char *name, void (*operation)(void))
{
    operation();
    operation();
    long calls = calls_so_far();

    for (int i = 0; i < OPERATIONS; i++)
        operation();
    printf("%s: calls=%ld\n", name, calls_so_far() - calls);
}

static void connect_to(const char *peer, uint32_t port, bool uses_events)
{
    inward = must(patina_channel_from(peer, port, sizeof(long), 2 * OPERATIONS));
    outward = must(patina_channel_to(peer, port, FOREVER));
    event = uses_events ? must(patina_event_create()) : 0;
    if (event)
        must(patina_event_add(event, inward));
}

static long message;

static inline long receive(void)
{
    patina_handle source = event ? patina_event_wait(event, FOREVER) : inward;

    return patina_channel_receive(source, &message, sizeof(message), FOREVER);
}

static inline void send_only(void)
{
    CHECK(patina_channel_send(outward, &message, sizeof(message), FOREVER) == 0);
}

static inline void receive_only(void)
{
    CHECK(receive() == sizeof(message));
}

static void round_trip(void)
{
    send_only();
    receive_only();
}

static void lock_and_unlock(void)
{
    CHECK(patina_mutex_lock(mutex, FOREVER) == 0 && patina_mutex_unlock(mutex) == 0);
}

static void take_and_give(void)
{
    CHECK(patina_semaphore_take(semaphore, FOREVER) == 0 && patina_semaphore_give(semaphore) == 0);
}

static void posix_lock_and_unlock(void)
{
    CHECK(pthread_mutex_lock(&posix_mutex) == 0 && pthread_mutex_unlock(&posix_mutex) == 0);
}

static void local_message(void)
{
    CHECK(send_number(local, 1, FOREVER) == 0 && receive_number(local, FOREVER) == 1);
}

static void polls(void)
{
    CHECK(receive_number(inward, NO_WAIT) == -ETIMEDOUT);
    CHECK(patina_event_wait(event, NO_WAIT) == -ETIMEDOUT);
    CHECK(patina_timer_set(timer, 1, 0) == 0 && patina_timer_wait(timer, FOREVER) == 1);
}

static void other_posix(void)
{
    static pthread_cond_t condition;
    static sem_t count;
    void *volatile block = malloc(16);

    CHECK(sem_post(&count) == 0 && sem_wait(&count) == 0 && pthread_cond_signal(&condition) == 0);
    CHECK(fflush(stderr) == 0);
    free(block);
}

/* The holder wakes the contender, which takes and gives: two thread switches. */
static void (*contend)(void);
static _Atomic uint32_t contender_thread;

static void *contender(void *unused)
{
    contender_thread = janus_thread();
    for (int i = 0; i < OPERATIONS; i++) {
        sched_block(FOREVER);
        contend();
    }
    return unused;
}

static void hold(bool take)
{
    if (contend == lock_and_unlock)
        take ? patina_mutex_lock(mutex, FOREVER) : patina_mutex_unlock(mutex);
    else if (contend == take_and_give)
        take ? patina_semaphore_take(semaphore, FOREVER) : patina_semaphore_give(semaphore);
    else
        take ? pthread_mutex_lock(&posix_mutex) : pthread_mutex_unlock(&posix_mutex);
}

static void measure_contended(const char *name, void (*operation)(void))
{
    contend = operation;
    pthread_t thread = start_at(HIGHER, contender, 0);
    long calls = calls_so_far();

    for (int i = 0; i < OPERATIONS; i++) {
        hold(true);
        sched_wake(contender_thread);
        hold(false);
    }
    printf("%s: calls=%ld\n", name, calls_so_far() - calls);
    finish(thread);
}

int main(int count, char **arguments)
{
    bool is_echo = count && strcmp(arguments[0], "echo") == 0;

    for (uint32_t i = 0; i < sizeof(trips) / sizeof(*trips); i++) {
        run_at(is_echo ? trips[i].echo_priority : USUAL);
        if (i > 0 && !is_echo)
            must(patina_close(outward));
        connect_to(is_echo ? "meter" : "echo", i, trips[i].uses_events);
        while (is_echo && receive() >= 0)
            send_only();
        if (!is_echo)
            measure(trips[i].name, round_trip);
    }
    if (is_echo)
        return 0;

    mutex = must(patina_mutex_create());
    semaphore = must(patina_semaphore_create(1, 1));
    timer = must(patina_timer_create());
    local = must(patina_channel_create(sizeof(long), 1));
    run_at(HIGHER);
    measure("uncontended_send", send_only);
    patina_sleep_until(in(10 * MS));
    measure("uncontended_receive", receive_only);
    measure("uncontended_polls", polls);
    measure("uncontended_local_message", local_message);
    measure("uncontended_mutex", lock_and_unlock);
    measure("uncontended_semaphore", take_and_give);
    measure("uncontended_pthread_mutex", posix_lock_and_unlock);
    void *volatile keeps_its_group = malloc(16);
    measure("uncontended_posix", other_posix);
    free(keeps_its_group);
    run_at(USUAL);
    measure_contended("contended_mutex", lock_and_unlock);
    measure_contended("contended_semaphore", take_and_give);
    measure_contended("contended_pthread_mutex", posix_lock_and_unlock);
    return 0;
}
