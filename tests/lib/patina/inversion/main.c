/*
 * A low thread holds a lock that a high one needs, directly or through a second lock, while a
 * middle one spins. The high thread must get through before the spinner gives up.
 */
#include <threads.h>
#include <time.h>

#include "tests/lib/patina/tasks.h"

enum {
    LOW = 10,
    LINK = 15,
    SPINNER = 20,
    HIGH = 30,
};

static const uint64_t SECTION = MS, SPIN = 20 * MS;

/* Takes or gives lock 0 or 1. */
typedef void locker(int which, bool take);

static patina_handle handles[2];
static pthread_mutex_t mutexes[2];

static void patina_mutex(int which, bool take)
{
    must(take ? patina_mutex_lock(handles[which], FOREVER) : patina_mutex_unlock(handles[which]));
}

static void semaphore(int which, bool take)
{
    must(take ? patina_semaphore_take(handles[which], FOREVER)
              : patina_semaphore_give(handles[which]));
}

static void pthread_mutex(int which, bool take)
{
    CHECK((take ? pthread_mutex_lock : pthread_mutex_unlock)(&mutexes[which]) == 0);
}

static void timed_mutex(int which, bool take)
{
    struct timespec end = {time(NULL) + 100, 0};
    pthread_mutex_t *mutex = &mutexes[which];

    CHECK((take ? pthread_mutex_timedlock(mutex, &end) : pthread_mutex_unlock(mutex)) == 0);
}

static void c11_mutex(int which, bool take)
{
    static mtx_t locks[2];

    CHECK((take ? mtx_lock : mtx_unlock)(&locks[which]) == thrd_success);
}

static void spin_lock(int which, bool take)
{
    static pthread_spinlock_t locks[2];

    CHECK((take ? pthread_spin_lock : pthread_spin_unlock)(&locks[which]) == 0);
}

static void stream(int which, bool take)
{
    (take ? flockfile : funlockfile)(which ? stdin : stderr);
}

void __lock(volatile int *word);
void __unlock(volatile int *word);
void __tl_lock(void);
void __tl_unlock(void);
extern int __malloc_lock[1];

/* malloc's lock, and the one on the list of threads. */
static void internal(int which, bool take)
{
    if (which)
        (take ? __lock : __unlock)(__malloc_lock);
    else
        (take ? __tl_lock : __tl_unlock)();
}

static locker *use;
static int links;
static uint64_t start_time;
static _Atomic uint64_t waited;

static void *play(void *role)
{
    switch ((long)role) {
    case LOW:
        patina_sleep_until(start_time);
        use(0, true);
        for (int step = 0; step < 100; step++)
            spin_for(SECTION / 100);
        use(0, false);
        break;
    case LINK:
        patina_sleep_until(start_time + SECTION / 10);
        use(1, true);
        use(0, true);
        use(0, false);
        use(1, false);
        break;
    case SPINNER:
        patina_sleep_until(start_time + 2 * SECTION / 10);
        while (!waited && janus_now() < start_time + SPIN)
            continue;
        break;
    default:
        patina_sleep_until(start_time + 3 * SECTION / 10);
        uint64_t asked = janus_now();
        use(links, true);
        waited = janus_now() - asked;
        use(links, false);
    }
    return NULL;
}

static void measure(const char *name, locker *kind)
{
    const int roles[] = {LOW, SPINNER, HIGH, LINK};
    pthread_t threads[4] = {0};

    use = kind;
    for (links = 0; links < 2; links++) {
        waited = 0;
        start_time = in(2 * MS);
        for (int i = 0; i < 3 + links; i++)
            threads[i] = start_at(roles[i], play, roles[i]);
        /* Joining takes locks too, and would lend this thread's priority. */
        patina_sleep_until(start_time + 2 * SPIN);
        for (int i = 0; i < 3 + links; i++)
            finish(threads[i]);
        printf("%s through %d: waited %lu us\n", name, links + 1, waited / PATINA_MICROSECOND);
    }
}

static void measure_pthread(const char *name, locker *kind, int type, int robustness)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    for (int i = 0; i < 2; i++)
        pthread_mutex_init(&mutexes[i], &attributes);
    measure(name, kind);
}

int main(void)
{
    for (int i = 0; i < 2; i++)
        handles[i] = must(patina_mutex_create());
    measure("patina", patina_mutex);
    for (int i = 0; i < 2; i++)
        handles[i] = must(patina_semaphore_create(1, 1));
    measure("semaphore", semaphore);
    measure_pthread("normal", pthread_mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED);
    measure_pthread("recursive", pthread_mutex, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED);
    measure_pthread("checking", pthread_mutex, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED);
    measure_pthread("robust", pthread_mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
    measure_pthread("timed", timed_mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED);
    measure("c11", c11_mutex);
    measure("spin", spin_lock);
    measure("stream", stream);
    measure("internal", internal);
    return 0;
}
