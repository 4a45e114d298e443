/* Comes before every file, and leads the instructions that boot needs to a model of a CPU. */
#pragma once

#include <cpuid.h>

#include "kernel/x86/layout.h"

extern unsigned char low_memory[];
#define DIRECT_MAP ((uint64_t)low_memory)

#include "kernel/x86/clock.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/ports.h"

#define msr_read model_msr_read
#define msr_write model_msr_write
#define cpu_fence model_fence
#define cpu_this model_cpu_this
#define cpu_stop model_stop
#define device_read model_device_read
#define device_write model_device_write
#define port_write(port, bytes, value) ((void)(port), (void)(value))
#define clock_ticks model_ticks

#undef __cpuid_count
// NOLINTNEXTLINE(*reserved-identifier,cert-dcl*)
#define __cpuid_count(leaf, subleaf, a, b, c, d) model_cpuid(leaf, &(a), &(b), &(c), &(d))

uint64_t msr_read(uint32_t msr);
void msr_write(uint32_t msr, uint64_t value);
void cpu_fence(void);
struct cpu *cpu_this(void);
_Noreturn void cpu_stop(void);
uint32_t device_read(uint64_t address);
void device_write(uint64_t address, uint32_t value);
uint64_t clock_ticks(void);
void model_cpuid(unsigned leaf, unsigned *a, unsigned *b, unsigned *c, unsigned *d);
