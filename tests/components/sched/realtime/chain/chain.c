/*
 * High waits for a lock of Middle's, which waits for one of Low's, while spinners that outrank both
 * take their cores for far longer than the locks are held.
 */
#include <janus/lock.h>

#include "../scene.h"

#define OTHERS 4
#define START (1000 * MS)
#define SECTION (2 * MS)
#define SPIN (100 * MS)

static struct janus_lock outer, inner;
static atomic_bool is_over;

static void *low(void *unused)
{
    take_priority(10);
    sleep_until(START);
    janus_lock(&inner);
    sleep_until(START + 30 * MS);
    work(SECTION);
    janus_unlock(&inner);
    return unused;
}

static void *middle(void *unused)
{
    take_priority(11);
    sleep_until(START + 10 * MS);
    janus_lock(&outer);
    janus_lock(&inner);
    work(SECTION);
    janus_unlock(&inner);
    janus_unlock(&outer);
    /* What it inherited is gone, so this runs only once the spinners have stopped. */
    CHECK(is_over);
    return unused;
}

static void *spinner(void *unused)
{
    take_priority(20);
    sleep_until(START + 29 * MS);
    while (!is_over && janus_now() < START + SPIN)
        __builtin_ia32_pause();
    return unused;
}

static pthread_t spawn_on(uint32_t core, void *(*function)(void *))
{
    CHECK(janus_create_threads_on(janus_cores() == 1 ? 0 : core) == 0);
    return spawn(function, NULL);
}

int main(void)
{
    pthread_t threads[OTHERS] = {spawn_on(1, low), spawn_on(2, middle), spawn_on(1, spinner),
                                 spawn_on(2, spinner)};

    sleep_until(START + 20 * MS);
    CHECK(janus_lock_until(&outer, START + 21 * MS) == -ETIMEDOUT);
    sleep_until(START + 30 * MS);
    janus_lock(&outer);
    uint64_t waited = janus_now() - START - 30 * MS;
    janus_unlock(&outer);
    is_over = true;
    for (int i = 0; i < OTHERS; i++)
        pthread_join(threads[i], NULL);
    printf("waited=%llu\n", waited / US);
    return 0;
}
