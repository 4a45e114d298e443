/* Threads that each keep values of their own in registers, TLS and errno, through every switch. */
#include <fenv.h>
#include <interfaces/l4ipc.h>
#include <interfaces/labour.h>
#include <janus/lock.h>

#include "../answerer/orders.h"
#include "../scene.h"

enum {
    THREADS = 4,
    ROUNDS = 12,
    VECTOR_WORDS = 16 * 4,
};

static _Thread_local uint64_t own;
static _Atomic uint64_t last_to_spin;
static _Atomic unsigned preemptions;
static struct janus_lock lock;
static uint32_t answerer;

/* No register survives a call by the ABI, so only a preemption must keep all sixteen. */
static void spin_with_vectors(uint64_t mark)
{
    uint64_t before[VECTOR_WORDS];
    uint64_t after[VECTOR_WORDS] = {0};
    uint64_t rounds = 125 * US;

    for (uint64_t i = 0; i < VECTOR_WORDS; i++)
        before[i] = mark * 0x9e3779b97f4a7c15 + i;
    last_to_spin = mark;
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                     "vmovdqu 32 * \\n(%1), %%ymm\\n\n"
                     ".endr\n"
                     "1: dec %0; jnz 1b\n"
                     ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
                     "vmovdqu %%ymm\\n, 32 * \\n(%2)\n"
                     ".endr"
                     : "+r"(rounds)
                     : "r"(before), "r"(after)
                     : "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                       "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    preemptions += last_to_spin != mark;
    CHECK(memcmp(before, after, sizeof before) == 0);
}

static void switch_by(int kind, uint64_t mark)
{
    uint64_t word = 0;

    if (kind == 0)
        spin_with_vectors(mark);
    if (kind == 1)
        sched_yield_now();
    if (kind == 2)
        sleep_until(janus_now() + 20 * US);
    if (kind == 3)
        CHECK(l4ipc_call(answerer, WORK, 150 * US, &word, &word) == 0);
    if (kind == 4)
        CHECK(labour_work_under_lock(150 * US) == 0);
    if (kind == 5) {
        janus_lock(&lock);
        sched_yield_now();
        janus_unlock(&lock);
    }
}

static void *keep(void *argument)
{
    const int modes[THREADS] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    uintptr_t index = (uintptr_t)argument;

    CHECK(fesetround(modes[index]) == 0);
    for (int step = 0; step < 6 * ROUNDS; step++) {
        uint64_t mark = step * THREADS + index + 1;
        double half = (double)mark / 2;

        __asm__ volatile("" : "+x"(half));
        own = mark;
        errno = (int)mark;
        switch_by(step % 6, mark);
        __asm__ volatile("" : "+x"(half) : : "memory");
        CHECK(own == mark && errno == (int)mark && half * 2 == (double)mark);
        CHECK(fegetround() == modes[index]);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];

    answerer = janus_find("answerer");
    for (uintptr_t i = 0; i < THREADS; i++) {
        janus_create_threads_on(i % 2);
        threads[i] = spawn(keep, (void *)i);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("preemptions=%u\n", preemptions);
    return 0;
}
