/* Starting the other cores, when some are slow, some never answer and some have other clocks. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "kernel/boot/cores.h"
#include "kernel/cores.h"
#include "kernel/x86/features.h"
#include "tests/lib/libc/check.h"

#define SECOND 100000000LL

/* A tick is 10 ns. Each core's APIC id is its index here. */
static const struct {
    int64_t skew;
    int64_t delay; /* before it takes its invitation */
    int64_t stall; /* once it is on its stack */
    int starts_needed;
    bool is_kept;
} others[] = {
    {.is_kept = true},
    {.starts_needed = 3},
    {.starts_needed = 1, .skew = 50, .is_kept = true},
    {.starts_needed = 1, .skew = -200000},
    {.starts_needed = 1, .skew = 200000, .stall = 100 * SECOND},
    {.starts_needed = 2, .skew = -50, .is_kept = true},
    /* It comes during the next one's turn, and before its reset has reached it. */
    {.starts_needed = 1, .delay = 70 * SECOND},
    {.starts_needed = 1, .delay = 50 * SECOND, .is_kept = true},
    {.starts_needed = 1, .stall = 100 * SECOND, .is_kept = true},
    {.starts_needed = 3},
};

enum {
    OTHERS = sizeof others / sizeof *others,
};

_Noreturn void other_core_main(void);
extern _Atomic uint32_t starting_invitation;

const char trampoline[1], trampoline_end[1];
struct core *cores[MAX_CORES];
uint32_t core_count;
struct scb *scbs = (struct scb[OTHERS]){0};

static struct core states[OTHERS];
static int starts[OTHERS];
static bool is_reset[OTHERS], is_loaded[OTHERS], has_joined[OTHERS];

/* Each core is a thread, and one runs at a time. The first gives turns when it reads its clock. */
static sem_t turns[OTHERS];
static uint64_t due[OTHERS]; /* 0 unless it has more to do */
static uint64_t now = 1 << 30;
static uint32_t running, on_the_stack;

static void switch_to(uint32_t next)
{
    const uint32_t self = running;

    running = next;
    CHECK(sem_post(&turns[next]) == 0 && sem_wait(&turns[self]) == 0);
}

uint64_t clock_ticks(void)
{
    static uint64_t quiet_since;

    if (running) {
        switch_to(0);
        return (now += 10) + others[running].skew;
    }
    for (uint32_t i = 1; i < OTHERS; i++) {
        if (due[i] && due[i] <= now) {
            switch_to(i);
            quiet_since = now;
        }
    }
    /* Time flies while nothing happens. */
    return now += 5000 + (now - quiet_since) / 64;
}

void cpu_stop(void)
{
    due[running] = 0;
    on_the_stack = on_the_stack == running ? 0 : on_the_stack;
    for (;;)
        switch_to(0);
}

/* As start.asm does. */
static void *enter(void *turn)
{
    CHECK(sem_wait(turn) == 0);
    if (!atomic_compare_exchange_strong(&starting_invitation, &(uint32_t){running + 1}, 0))
        cpu_stop();
    CHECK(!on_the_stack && cores[core_count - 1]->apic_id == running);
    on_the_stack = running;
    other_core_main();
}

struct cpu *cpu_make(uint32_t number, struct memory *memory)
{
    static uint32_t made;

    (void)memory;
    /* A second mapping of the same area would be stale in the first core's TLB. */
    CHECK(number == made++);
    return &states[number].cpu;
}

struct cpu *cpu_this(void)
{
    return &cores[core_count - 1]->cpu;
}

void features_reset_core(void)
{
    is_reset[running] = true;
    due[running] = now + others[running].stall;
}

/* It turns on features that a limit on CPUID would hide. */
void cpu_load(struct cpu *cpu)
{
    CHECK(cpu == cpu_this() && is_reset[running]);
    is_loaded[running] = true;
}

/* It stops nothing: nobody can tell when a reset has arrived. */
void apic_reset_core(uint32_t apic_id)
{
    CHECK(!on_the_stack);
    starts[apic_id] = 0;
}

void apic_start_core(uint32_t apic_id, uint32_t frame)
{
    pthread_t thread;

    (void)frame;
    if (++starts[apic_id] != others[apic_id].starts_needed)
        return;
    due[apic_id] = now + others[apic_id].delay;
    CHECK(pthread_create(&thread, NULL, enter, &turns[apic_id]) == 0);
}

/* It is never seen idle: any interrupt may wake it just as the first core looks. */
void core_await_scheduler(struct core *core, struct registers *registers)
{
    (void)registers;
    has_joined[running] = core->apic_id == running;
    cpu_stop();
}

/* The test links these names to it. */
void do_nothing(void)
{
}

static void slow_cores_are_kept_and_those_that_are_late_or_out_of_step_are_not(void)
{
    machine = (struct machine){
        .features = MACHINE_IS_GUEST, .ticks_per_second = SECOND, .core_count = OTHERS};
    for (uint32_t i = 0; i < OTHERS; i++) {
        machine.apic_ids[i] = i;
        CHECK(sem_init(&turns[i], 0, 0) == 0);
    }
    cores_make(NULL);
    cores_start_others(NULL);
    CHECK(machine.found.cores_silent == 3 && machine.found.cores_out_of_step == 2);
    CHECK(core_count == 5 && !starting_invitation);
    for (uint32_t i = 1, number = 1; i < OTHERS; i++) {
        CHECK(!due[i] && (starts[i] > 0) == others[i].is_kept);
        CHECK(is_loaded[i] == others[i].is_kept && has_joined[i] == others[i].is_kept);
        CHECK(!others[i].is_kept || cores[number++]->apic_id == i);
    }
}

int main(void)
{
    RUN(slow_cores_are_kept_and_those_that_are_late_or_out_of_step_are_not);
    return 0;
}
