/* It has the system's last ids, and uses all of them. */
#include <errno.h>
#include <interfaces/depot.h>
#include <interfaces/l4ipc.h>
#include <pthread.h>
#include <stdio.h>

#include "tests/lib/libc/check.h"

enum {
    THREADS = 3,
    BYTES = 8192,
};

static struct janus_region region;

static void *count(void *unused)
{
    (void)unused;
    CHECK(depot_count(region.id, BYTES) == 0);
    return (void *)(uintptr_t)janus_thread();
}

/* None of its partners is running. */
static void say_partners(void)
{
    uint64_t word;

    printf("partners:");
    for (uint32_t id = 0; id <= 1 << 16; id++) {
        long status = l4ipc_call(id, 0, 0, &word, &word);

        CHECK(status == -EPERM || status == JANUS_SERVER_DIED);
        if (status != -EPERM)
            printf(" %ld", id - janus_find("filler-0"));
    }
    printf("\n");
    CHECK(l4ipc_call(UINT32_MAX, 0, 0, &word, &word) == -EPERM);
}

int main(void)
{
    pthread_t threads[THREADS];
    void *last = NULL;

    CHECK(depot_share(BYTES, &region) == 0 && depot_share(BYTES, &region) == 0);
    CHECK(depot_share(BYTES, &region) == -EMFILE);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, count, NULL) == 0);
    CHECK(pthread_create(&(pthread_t){0}, NULL, count, NULL) == EAGAIN);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], &last) == 0);
    CHECK(((uint64_t *)region.base)[BYTES / 8 - 1] == THREADS);
    CHECK(depot_count(region.id + 1, BYTES) == -EFAULT);
    printf("component %ld, thread %lu, region %u\n", janus_find("climber"), (uintptr_t)last,
           region.id);
    say_partners();
    return 0;
}
