/*
 * Says how many instructions each change of the subject's state takes. A least urgent thread spins,
 * so that the time which it does not get is all that the rest of the system has worked.
 */
#include <interfaces/control.h>
#include <interfaces/sched.h>
#include <interfaces/subject.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "tests/lib/libc/check.h"

static clockid_t idle_clock;

static void *spin(void *unused)
{
    sched_set_priority(janus_thread(), SCHED_LOWEST_PRIORITY);
    for (;;)
        __asm__ volatile("");
    return unused;
}

static uint64_t worked(void)
{
    struct timespec idle;

    CHECK(clock_gettime(idle_clock, &idle) == 0);
    return janus_now() - (idle.tv_sec * 1000000000ULL + idle.tv_nsec);
}

#define MEASURE(name, condition)                                                                   \
    do {                                                                                           \
        const uint64_t before = worked();                                                          \
        CHECK(condition);                                                                          \
        printf("%s takes %lu\n", name, worked() - before);                                         \
    } while (0)

int main(void)
{
    const uint32_t subject = janus_find("subject"), own = janus_find("meter");
    uint8_t status = 0;
    pthread_t idler;

    CHECK(pthread_create(&idler, NULL, spin, NULL) == 0);
    CHECK(pthread_getcpuclockid(idler, &idle_clock) == 0);
    sched_yield_now();
    for (int round = 0; round < 3; round++) {
        MEASURE("create",
                control_create(subject) == 0 && control_await_ready(subject, JANUS_FOREVER) == 0);
        MEASURE("fault", subject_crash() == JANUS_SERVER_DIED);
        MEASURE("restart", control_await_ready(subject, JANUS_FOREVER) == 0);
        MEASURE("revoke", control_revoke(subject, own) == 1 && control_delegate(subject, own) == 1);
        MEASURE("thread", control_delegate_thread(janus_thread()) == 0);
        MEASURE("stop", control_destroy(subject) == 0 &&
                            control_await_gone(subject, JANUS_FOREVER, &status) == 0);
        MEASURE("find", janus_find("subject") == subject);
    }
    puts("done");
    return 0;
}
