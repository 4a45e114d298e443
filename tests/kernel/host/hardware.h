/*
 * Comes before every file, so that the kernel's own run on the host. It moves the direct map onto
 * an array, and renames the inline functions that need ring 0; hardware.c stands in for them.
 */
#pragma once

#include "kernel/x86/layout.h"

extern unsigned char ram[];
#define DIRECT_MAP ((uint64_t)ram)

#define cpu_this unused_cpu_this
#define cpu_fs_base unused_cpu_fs_base
#define cpu_set_fs_base unused_cpu_set_fs_base
#define cpu_prepare_user unused_cpu_prepare_user
#define cpu_wait_for_interrupt unused_cpu_wait_for_interrupt
#define cpu_stop unused_cpu_stop
#define paging_load unused_paging_load
#define paging_forget unused_paging_forget
#define zero_pages unused_zero_pages
#define port_read unused_port_read
#define port_write unused_port_write
#include "kernel/x86/cpu.h"
#include "kernel/x86/ports.h"
#undef cpu_this
#undef cpu_fs_base
#undef cpu_set_fs_base
#undef cpu_prepare_user
#undef cpu_wait_for_interrupt
#undef cpu_stop
#undef paging_load
#undef paging_forget
#undef zero_pages
#undef port_read
#undef port_write

/* While one core spins, the other takes its turn. */
#define __builtin_ia32_pause cpu_pause // NOLINT(*reserved-identifier,cert-dcl*)

void cpu_pause(void);
_Noreturn void cpu_stop(void);
struct cpu *cpu_this(void);
uint64_t cpu_fs_base(void);
void cpu_set_fs_base(uint64_t base);
void cpu_prepare_user(uint32_t rights, uint64_t gs_base);
void cpu_wait_for_interrupt(void);
void paging_load(uint64_t page_table);
void paging_forget(uint64_t address);
void zero_pages(void *start, uint64_t pages);
uint32_t port_read(uint16_t port, unsigned bytes);
void port_write(uint16_t port, unsigned bytes, uint32_t value);
