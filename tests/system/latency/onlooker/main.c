/* Asks the constructor on one core, while a less urgent thread on another keeps it busy. */
#include <interfaces/system.h>
#include <janus/self.h>
#include <pthread.h>
#include <stdio.h>

enum {
    JOB_BYTES = 128 << 20,
};

static _Atomic bool is_done;

static void *allocate(void *unused)
{
    pthread_setschedprio(pthread_self(), 1);
    system_map(janus_self.base + HEAP_AREA + (1UL << 30), JOB_BYTES / PAGE_BYTES);
    is_done = true;
    return unused;
}

int main(void)
{
    uint64_t total = 0, left = 0, last = 0;
    unsigned answers = 0;
    pthread_t thread;

    if (janus_create_threads_on(1) < 0 || pthread_create(&thread, NULL, allocate, NULL) != 0)
        return 1;
    while (!is_done && system_memory(&total, &left) == 0) {
        uint64_t used = total - left;

        answers += left != last && used > JOB_BYTES / 4 && used < JOB_BYTES * 3 / 4;
        last = left;
    }
    printf("%u different answers from the middle of one allocation\n", answers);
    return 0;
}
