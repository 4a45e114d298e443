/* Gives the fuzzer one life after another, each with new seeds, until enough calls are made. */
#include <interfaces/bystander.h>
#include <interfaces/control.h>
#include <interfaces/fuzzer.h>
#include <pthread.h>
#include <semaphore.h>

#include "tests/kernel/dice.h"
#include "tests/lib/libc/check.h"

static uint64_t patience;
static uint64_t dice;
static sem_t fuzzer_is_ready;
static sem_t fuzzer_has_died;
static uint64_t early_returns;

static void *lend_thread(void *unused)
{
    for (;;) {
        CHECK(sem_wait(&fuzzer_is_ready) == 0);
        while (fuzzer_run(roll(&dice)) != JANUS_SERVER_DIED)
            early_returns++;
        sem_post(&fuzzer_has_died);
    }
    return unused;
}

static uint64_t calls_so_far(void)
{
    uint64_t calls = 0;

    CHECK(bystander_progress(&calls) == 0);
    return calls;
}

static void watch_one_life(uint32_t fuzzer)
{
    uint64_t calls = calls_so_far();
    uint8_t status;

    CHECK(control_create(fuzzer) == 0 && control_await_ready(fuzzer, JANUS_FOREVER) == 0);
    sem_post(&fuzzer_is_ready);
    while (control_await_gone(fuzzer, janus_now() + patience, &status) != 0) {
        uint64_t before = calls;

        calls = calls_so_far();
        if (calls == before)
            control_destroy(fuzzer);
    }
    CHECK(sem_wait(&fuzzer_has_died) == 0);
}

int main(void)
{
    const uint64_t wanted = strtoull(getenv("calls"), NULL, 0);
    const uint64_t wanted_returns = strtoull(getenv("returns"), NULL, 0);
    uint64_t lives = 0;
    uint64_t free_before = 0;
    uint64_t free_after = 0;
    pthread_t thread;

    patience = strtoull(getenv("patience"), NULL, 0);
    dice = strtoull(getenv("seed"), NULL, 0);
    sem_init(&fuzzer_is_ready, 0, 0);
    sem_init(&fuzzer_has_died, 0, 0);
    CHECK(pthread_create(&thread, NULL, lend_thread, NULL) == 0);
    CHECK(control_free_memory(&free_before) == 0);
    /* Returns are rare, so it may take longer to see one. */
    for (; calls_so_far() < (early_returns < wanted_returns ? 10 * wanted : wanted); lives++)
        watch_one_life(janus_find("fuzzer"));
    CHECK(control_free_memory(&free_after) == 0 && free_after == free_before);
    printf("calls=%lu lives=%lu returns=%lu\n", calls_so_far(), lives, early_returns);
    return 0;
}
