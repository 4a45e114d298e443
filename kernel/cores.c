#include "kernel/cores.h"

#include "kernel/x86/apic.h"
#include "kernel/x86/tlb.h"

struct core *cores[MAX_CORES];
uint32_t core_count;

static _Atomic bool is_stopping;

/* A ticket lock, so that no core waits for more than one turn of each other. */
static struct {
    _Atomic uint32_t next;
    _Atomic uint32_t served;
} __attribute__((aligned(64))) lock;

void cores_lock(struct core *self)
{
    uint32_t ticket = lock.next++;

    while (lock.served != ticket) {
        core_settle(self);
        __builtin_ia32_pause();
    }
}

void cores_unlock(void)
{
    lock.served++;
}

void cores_ask_to_settle(const struct core *self)
{
    for (uint32_t i = 0; i < core_count; i++) {
        if (cores[i] == self)
            continue;
        cores[i]->must_settle = true;
        if (!cores[i]->is_idle)
            apic_interrupt_core(cores[i]->apic_id, VECTOR_SETTLE);
    }
}

void cores_settle(const struct core *self)
{
    cores_ask_to_settle(self);
    for (uint32_t i = 0; i < core_count; i++) {
        while (cores[i] != self && cores[i]->must_settle && !cores[i]->is_idle)
            __builtin_ia32_pause();
    }
}

void core_settle(struct core *self)
{
    if (is_stopping)
        cpu_stop();
    if (self->must_settle) {
        self->must_settle = false;
        tlb_flush(&self->cpu);
    }
}

void core_idle(struct core *self)
{
    self->is_idle = true;
    cpu_wait_for_interrupt();
    self->is_idle = false;
    core_settle(self);
}

void cores_stop_others(void)
{
    is_stopping = true;
    for (uint32_t i = 0; core_count > 1 && i < core_count; i++)
        apic_interrupt_core(cores[i]->apic_id, VECTOR_SETTLE);
}
