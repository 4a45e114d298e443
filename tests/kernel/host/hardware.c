/* Hardware that only records what the kernel asks of it. */
#include <string.h>

#include "kernel/console.h"
#include "kernel/x86/apic.h"
#include "tlb_model.h"
#include "world.h"

unsigned char ram[RAM_PAGES * PAGE_BYTES] __attribute__((aligned(PAGE_BYTES)));
struct hardware hardware, other_hardware;
jmp_buf on_halt;

const struct gates_header gates_page = {
    .spans = {{CALLGATE_ADDRESS, IN_CALLGATE + 1, IN_CALLGATE + 2}},
    .resume_caller = GATES_ADDRESS + 0x20f,
    .after_return = {GATES_ADDRESS + 0x200, GATES_ADDRESS + 0x210},
    .after_answer = {GATES_ADDRESS + 0x500, GATES_ADDRESS + 0x510},
    .kernel_call = {GATES_ADDRESS + 0x220, GATES_ADDRESS + 0x227}};
const char image_text[1], image_rodata[1], image_data[1], image_payload[1];

static struct hardware *own(void)
{
    return running == &core ? &hardware : &other_hardware;
}

struct cpu *cpu_this(void)
{
    return &running->cpu;
}

uint64_t cpu_fs_base(void)
{
    return own()->fs_base;
}

void cpu_set_fs_base(uint64_t base)
{
    own()->fs_base = base;
}

void cpu_prepare_user(uint32_t rights, uint64_t gs_base)
{
    own()->gs_base = gs_base;
    own()->rights = rights;
}

void cpu_wait_for_interrupt(void)
{
    own()->waits++;
    world_pass_time();
}

void cpu_pause(void)
{
    CHECK(++own()->spins < MOST_SPINS);
    world_pass_time();
}

void cpu_stop(void)
{
    own()->has_stopped = true;
    longjmp(on_halt, 1);
}

/* Only a load of what is loaded already counts as a flush. */
void paging_load(uint64_t control3)
{
    if (tlb_model_before_load)
        tlb_model_before_load();
    CHECK((control3 & PAGE_ADDRESS) == running->cpu.page_table);
    own()->flushes += running->cpu.page_table == (own()->control3 & PAGE_ADDRESS);
    own()->control3 = control3;
    own()->loaded_while_catching_up = running->is_catching_up;
    tlb_model_load(control3);
}

void paging_forget(uint64_t address)
{
    own()->forgotten_page = address;
    own()->forgotten_pages++;
    tlb_model_forget(address);
}

void zero_pages(void *start, uint64_t pages)
{
    memset(start, 0, pages * PAGE_BYTES);
    own()->zeroed_pages += pages;
}

/* A port reads as its own number. */
uint32_t port_read(uint16_t port, unsigned bytes)
{
    (void)bytes;
    hardware.port = port;
    return port;
}

void port_write(uint16_t port, unsigned bytes, uint32_t value)
{
    (void)bytes;
    hardware.port = port;
    hardware.port_value = value;
}

void apic_acknowledge(void)
{
}

bool apic_has_delivered(unsigned vector)
{
    (void)vector;
    return false;
}

void apic_interrupt_core(uint32_t apic_id, unsigned vector)
{
    CHECK(apic_id == core.apic_id || apic_id == other_core.apic_id);
    (apic_id == core.apic_id ? &hardware : &other_hardware)->is_pending[vector] = true;
}

void apic_set_timer(uint64_t deadline)
{
    hardware.timer = deadline;
}

uint32_t apic_message_address(void)
{
    return (uint32_t)APIC_FRAME * PAGE_BYTES;
}

void halt(uint8_t status, struct farewell farewell)
{
    (void)farewell;
    hardware.status = status;
    longjmp(on_halt, 1);
}

void panic(const char *reason)
{
    hardware.panic = reason;
    longjmp(on_halt, 1);
}

void panic_at(const char *reason, uint64_t cause, uint64_t ip, uint64_t address)
{
    (void)cause, (void)ip, (void)address;
    panic(reason);
}
