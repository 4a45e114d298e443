/*
 * Comes before every file of the runner, the kernel's own included. It moves RAM to where the
 * runner has mapped it, and leads all that needs ring 0 to hardware.c.
 *
 * As on a real CPU, the kernel runs with the interrupted thread's vector registers in place. So
 * neither it nor what it calls here may touch them, which rules out most of the C library.
 */
#pragma once

#include "kernel/x86/layout.h"

/* It starts with the image, so the kernel maps the image's own gates and programs. */
extern unsigned char *ram;

#define DIRECT_MAP ((uint64_t)ram)
#define IMAGE_MAP ((uint64_t)ram)
#define gates_page (*gates_in_ram)
#define image_payload (*payload_in_ram)

#include "kernel/x86/cpu.h"
#include "kernel/x86/ports.h"

struct hardware {
    struct cpu *cpu;
    uint64_t fs_base;
    uint64_t gs_base;
    uint32_t rights;
    bool mappings_are_stale;
    uint64_t deadline; /* of the timer; UINT64_MAX if it is not set */
    unsigned vector;   /* that the core has sent itself, or 0 */
};

extern struct hardware hardware;

#define cpu_this() (hardware.cpu)
#define cpu_fs_base() (hardware.fs_base)
#define cpu_set_fs_base(base) (hardware.fs_base = (base))
#define cpu_prepare_user hardware_prepare_user
#define cpu_wait_for_interrupt hardware_wait_for_interrupt
#define cpu_stop __builtin_trap
#define paging_load(control3) ((void)(control3), hardware.mappings_are_stale = true)
#define paging_forget(address) ((void)(address), hardware.mappings_are_stale = true)
#define port_read hardware_port_read
#define port_write hardware_port_write

void cpu_prepare_user(uint32_t rights, uint64_t gs_base);
void cpu_wait_for_interrupt(void);
uint32_t port_read(uint16_t port, unsigned bytes);
void port_write(uint16_t port, unsigned bytes, uint32_t value);

/* Measures the time stamp counter's rate, and sets the date. */
void hardware_init(void);

/* Takes the vector of an interrupt that is due; 0 if none is. */
unsigned hardware_take_interrupt(void);

/* How long it is until the timer fires, but at most a second. */
struct timespec hardware_time_left(void);

/* The kernel's entry for interrupts. */
struct registers;
void trap_handle(struct registers *registers);
