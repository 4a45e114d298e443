/* The parts in scenes where one component, or thread, could take what is another's. */
#include <interfaces/labour.h>
#include <interfaces/sched_wait.h>
#include <janus/lock.h>

#include "../scene.h"

#define START (100 * MS)

static int running_priority(void)
{
    uint64_t rank = 0, changes = 0;

    CHECK(sched_wait_rank(janus_thread(), &rank, &changes) == 0);
    return 63 - (int)(rank >> 58);
}

static void outlive_a_ceiling(void)
{
    CHECK(labour_enter_ceiling(false) == 0);
    int under = running_priority();
    CHECK(labour_enter_ceiling(true) == JANUS_SERVER_DIED);
    printf("under=%d after=%d\n", under, running_priority());
}

static void *queue_up(void *unused)
{
    CHECK(labour_hold_mutex(0, false) == 0);
    sleep_until(START + MS);
    CHECK(labour_hold_mutex(60 * US, false) == 0);
    return unused;
}

static void crowd_a_mutex(void)
{
    pthread_t threads[12];

    for (int i = 0; i < 12; i++)
        threads[i] = spawn(queue_up, NULL);
    CHECK(janus_now() < START);
    for (int i = 0; i < 12; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static void time_the_mutex(bool holds_it_first)
{
    sleep_until(holds_it_first ? START : START + 53 * MS);
    CHECK(!holds_it_first || labour_hold_mutex(50 * MS, true) == 0);
    uint64_t start = janus_now();
    CHECK(labour_hold_mutex(0, false) == 0);
    printf("waited_us=%llu\n", (janus_now() - start) / US);
}

static volatile int counts[3];

static void *count_turns(void *index)
{
    CHECK(!index || sched_set_deadline(janus_thread(), 1) == 0);
    for (;; counts[(uintptr_t)index]++)
        CHECK(labour_hold_mutex(200 * US, true) == 0);
    return NULL;
}

static void *count_wakes(void *index)
{
    take_priority(index ? 2 : 1);
    for (;; counts[(uintptr_t)index]++) {
        sleep_until(janus_now() + (index ? 500 * US : MS));
        work(index ? 100 * US : 0);
    }
    return NULL;
}

static void count(void *(*function)(void *), bool spins)
{
    for (uintptr_t i = 0; i < 4; i++) {
        spawn(function, (void *)(i < 2 ? i : 2));
        work(spins ? 3500 * US : 0);
    }
    if (spins)
        work(30 * MS);
    counts[0] = counts[1] = 0;
    if (spins)
        work(50 * MS);
    else
        sleep_until(janus_now() + 50 * MS);
    printf("first=%d second=%d\n", counts[0], counts[1]);
    exit(0);
}

static void burst(void)
{
    for (uint64_t time = START + MS; time < START + 50 * MS; time += MS) {
        sleep_until(time);
        work(MS / 2);
    }
}

static void *sleep_into_a_burst(void *index)
{
    sleep_until(START + (uintptr_t)index * MS + 5 * US);
    return NULL;
}

static void spin_beside_sleepers(uint64_t sleepers)
{
    uint64_t longest = 0;

    for (uintptr_t i = 0; i < sleepers; i++)
        spawn(sleep_into_a_burst, (void *)i);
    sleep_until(START + (sleepers ? 100 : 200) * US);
    for (uint64_t before = START, now; before < START + 50 * MS; before = now) {
        work(US);
        now = janus_now();
        longest = now - before > longest ? now - before : longest;
    }
    printf("waited_us=%llu\n", longest / US);
}

static struct janus_lock short_lock;

static void *pass_and_spin(void *unused)
{
    janus_lock(&short_lock);
    int passed = ++counts[0];
    janus_unlock(&short_lock);
    if (passed == 40) {
        printf("waited_us=%llu\n", (janus_now() - START) / US);
        exit(0);
    }
    work(1000 * MS);
    return unused;
}

static void release_spinners(void)
{
    janus_lock(&short_lock);
    for (int i = 0; i < 40; i++)
        spawn(pass_and_spin, NULL);
    sleep_until(START);
    janus_unlock(&short_lock);
    sched_block(JANUS_FOREVER);
}

int main(void)
{
    if (is("part", "ceiling"))
        outlive_a_ceiling();
    else if (is("part", "crowd"))
        crowd_a_mutex();
    else if (is("part", "holder") || is("part", "latecomer"))
        time_the_mutex(is("part", "holder"));
    else if (is("part", "deadlines"))
        count(count_turns, false);
    else if (is("part", "sleepers"))
        count(count_wakes, true);
    else if (is("part", "queue"))
        release_spinners();
    else if (is("part", "bursts"))
        burst();
    else
        spin_beside_sleepers(number("sleepers"));
    return 0;
}
