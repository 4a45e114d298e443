/* Starting the other cores, when some never answer and some have clocks of their own. */
#include <setjmp.h>

#include "kernel/boot/cores.h"
#include "kernel/cores.h"
#include "kernel/x86/features.h"
#include "tests/lib/libc/check.h"

/* A tick is 10 ns. Each core's APIC id is its index here. */
static const struct {
    int64_t skew;
    int starts_needed;
    bool is_kept;
} others[] = {{0, 0, true},       {0, 3, false},  {50, 1, true}, {-200000, 1, false},
              {200000, 1, false}, {-50, 2, true}, {0, 3, false}};

enum {
    OTHERS = sizeof others / sizeof *others,
};

_Noreturn void other_core_main(void);

const char trampoline[1], trampoline_end[1];
struct core *cores[MAX_CORES];
uint32_t core_count;
struct scb *scbs = (struct scb[OTHERS]){0};

static struct core states[OTHERS];
static int starts[OTHERS];
static bool is_reset[OTHERS];
static uint32_t running;
static jmp_buf parked;

uint64_t clock_ticks(void)
{
    static uint64_t now = 1 << 30;

    return (now += running ? 10 : 5000) + others[running].skew;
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
}

/* It turns on features that a limit on CPUID would hide. */
void cpu_load(struct cpu *cpu)
{
    CHECK(cpu == cpu_this() && is_reset[running]);
}

void apic_reset_core(uint32_t apic_id)
{
    starts[apic_id] = 0;
}

void apic_start_core(uint32_t apic_id, uint32_t frame)
{
    (void)frame;
    running = apic_id;
    if (++starts[apic_id] == others[apic_id].starts_needed && !setjmp(parked))
        other_core_main();
    running = 0;
}

void core_await_scheduler(struct core *core, struct registers *registers)
{
    (void)registers;
    core->is_idle = true;
    longjmp(parked, 1);
}

/* The test links these names to it. */
void do_nothing(void)
{
}

static void cores_that_are_silent_or_out_of_step_are_reset_and_counted(void)
{
    machine = (struct machine){.ticks_per_second = 100000000, .core_count = OTHERS};
    for (uint32_t i = 0; i < OTHERS; i++)
        machine.apic_ids[i] = i;
    cores_make(NULL);
    cores_start_others(NULL);
    CHECK(core_count == 3 && cores[1]->apic_id == 2 && cores[2]->apic_id == 5);
    CHECK(machine.found.cores_silent == 2 && machine.found.cores_out_of_step == 2);
    for (uint32_t i = 1; i < OTHERS; i++)
        CHECK((starts[i] > 0) == others[i].is_kept);
}

int main(void)
{
    RUN(cores_that_are_silent_or_out_of_step_are_reset_and_counted);
    return 0;
}
