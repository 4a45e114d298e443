/* Two periodic tasks at 95% load, each due at its next release. */
#include "../scene.h"

enum {
    HYPERPERIODS = 12,
};

struct task {
    uint64_t cost;
    uint64_t period;
    uint32_t priority;
    unsigned jobs;
    unsigned misses;
};

static const uint64_t start = 1000 * MS;
static const uint64_t hyperperiod = 3500 * US;

static void *run(void *argument)
{
    struct task *task = argument;

    take_priority(task->priority);
    for (uint64_t release = start; release < start + HYPERPERIODS * hyperperiod;
         release += task->period) {
        CHECK(sched_set_deadline(janus_thread(), release + task->period) == 0);
        sleep_until(release);
        work(task->cost);
        task->jobs++;
        task->misses += janus_now() > release + task->period;
    }
    return NULL;
}

int main(void)
{
    struct task tasks[] = {{250 * US, 500 * US, number("short"), 0, 0},
                           {315 * US, 700 * US, number("long"), 0, 0}};
    pthread_t threads[] = {spawn(run, &tasks[0]), spawn(run, &tasks[1])};

    CHECK(janus_now() < start);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    printf("jobs=%u misses=%u\n", tasks[0].jobs + tasks[1].jobs, tasks[0].misses + tasks[1].misses);
    return 0;
}
