/* One of several that share the CPU with the constructor's work. The param `role` says which. */
#include <interfaces/control.h>
#include <sys/mman.h>
#include <time.h>

#include "tests/components/sched/realtime/scene.h"

static void *map(size_t bytes)
{
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(start != MAP_FAILED);
    return start;
}

/* Until the component `bulky` is gone, which it asks seldom, since that lends its urgency. */
static void watch(void)
{
    const uint32_t bulky = janus_find("bulky");
    uint64_t longest = 0;
    uint8_t status = 0;

    while (control_await_gone(bulky, 0, &status) < 0) {
        uint64_t last = janus_now();

        for (const uint64_t end = last + 5 * MS; last < end;) {
            const uint64_t now = janus_now();

            longest = now - last > longest ? now - last : longest;
            last = now;
        }
    }
    printf("longest_gap_us=%llu\n", longest / US);
}

/* It unmaps nothing, which would wait for the other core, and so for the host. */
static void time_a_job(void)
{
    control_await_ready(janus_find("times-0"), JANUS_FOREVER);
    control_await_ready(janus_find("times-1"), JANUS_FOREVER);
    /* Both begin at once. */
    sleep_until((janus_now() / (500 * MS) + 2) * 500 * MS);
    const uint64_t start = janus_now();
    const clock_t used = clock();

    map(6 << 20);
    printf("job_us=%llu cpu_us=%ld\n", (janus_now() - start) / US, clock() - used);
}

int main(void)
{
    while (is("role", "spins"))
        work(MS);
    while (is("role", "maps"))
        CHECK(munmap(map(4 << 20), 4 << 20) == 0);
    if (is("role", "watches"))
        watch();
    if (is("role", "times"))
        time_a_job();
    if (is("role", "crashes")) {
        printf("started_us=%llu\n", janus_now() / US);
        abort();
    }
    return 0;
}
