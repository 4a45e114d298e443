#include "kernel/x86/features.h"

#include <cpuid.h>

#include "kernel/console.h"
#include "kernel/x86/cpu.h"

enum {
    CR4_PAE = 1 << 5,
    CR4_MACHINE_CHECK = 1 << 6,
    CR4_GLOBAL_PAGES = 1 << 7,
    CR4_FXSAVE = 1 << 9,
    CR4_SIMD_EXCEPTIONS = 1 << 10,
    CR4_UMIP = 1 << 11,
    CR4_FSGSBASE = 1 << 16,
    CR4_PCID = 1 << 17,
    CR4_XSAVE = 1 << 18,
    CR4_SMEP = 1 << 20,
    CR4_SMAP = 1 << 21,
    CR4_KEYS = 1 << 22,
};

enum {
    LEAF_LAST_IF_LIMITED = 3,
    LEAF_TOPOLOGY = 0xb,
    LEAF_CRYSTAL = 0x15,
    LEAF_FREQUENCY = 0x16,
    LEAF_HYPERVISOR_CLOCK = 0x40000010,
};

enum {
    LEAF1_ECX_PCID = 1 << 17,
    LEAF1_ECX_X2APIC = 1 << 21,
    LEAF1_ECX_TSC_DEADLINE = 1 << 24,
    LEAF1_ECX_HYPERVISOR = 1U << 31,
    LEAF1_EDX_TSC = 1 << 4,
    LEAF1_EDX_APIC = 1 << 9,
    LEAF7_EBX_FSGSBASE = 1 << 0,
    LEAF7_EBX_TSC_ADJUST = 1 << 1,
    LEAF7_EBX_SMEP = 1 << 7,
    LEAF7_EBX_SMAP = 1 << 20,
    LEAF7_ECX_UMIP = 1 << 2,
    LEAF7_ECX_KEYS = 1 << 3,
    LEAF7_EDX_CAPABILITIES = 1 << 29,
    EXTENDED1_EDX_NO_EXECUTE = 1 << 20,
    EXTENDED7_EDX_INVARIANT_TSC = 1 << 8,
    CAPABILITY_XAPIC_STATUS = 1 << 21,
    XAPIC_IS_FORBIDDEN = 1 << 0,
    CPUID_IS_LIMITED = 1 << 22,
};

struct leaf {
    unsigned eax, ebx, ecx, edx;
};

uint64_t features_control4 =
    CR4_PAE | CR4_MACHINE_CHECK | CR4_GLOBAL_PAGES | CR4_FXSAVE | CR4_SIMD_EXCEPTIONS;

/* All zeros if the CPU has no such leaf. The first leaf of each range names its last. */
static struct leaf read_leaf(unsigned number)
{
    struct leaf leaf;

    __cpuid_count(number & 0xffff0000, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    if (leaf.eax < number)
        return (struct leaf){0};
    __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    return leaf;
}

static void adopt(bool present, uint64_t control, uint32_t feature)
{
    if (present) {
        features_control4 |= control;
        machine.features |= feature;
    }
}

/* Firmware can lock the CPU in x2APIC mode, and leaving it would then fault. */
static bool xapic_is_forbidden(void)
{
    return read_leaf(7).edx & LEAF7_EDX_CAPABILITIES &&
           msr_read(MSR_CAPABILITIES) & CAPABILITY_XAPIC_STATUS &&
           msr_read(MSR_XAPIC_STATUS) & XAPIC_IS_FORBIDDEN;
}

/* On bare metal, Intel promises devices' interrupts in x2APIC mode only with remapping. */
static bool wants_x2apic(void)
{
    return xapic_is_forbidden() || option_is(machine.found.options, "x2apic", "on") ||
           (machine_has(MACHINE_IS_GUEST) && !machine_has_turned_off("x2apic"));
}

void features_reset_core(void)
{
    struct leaf first = read_leaf(0);

    /* Only Intel has that register, and some hypervisors lack it: ask only if there is cause. */
    if (first.ebx == signature_INTEL_ebx && first.eax <= LEAF_LAST_IF_LIMITED &&
        msr_read(MSR_MISC_ENABLE) & CPUID_IS_LIMITED)
        msr_write(MSR_MISC_ENABLE, msr_read(MSR_MISC_ENABLE) & ~(uint64_t)CPUID_IS_LIMITED);
    if (read_leaf(7).ebx & LEAF7_EBX_TSC_ADJUST && msr_read(MSR_TSC_ADJUST))
        msr_write(MSR_TSC_ADJUST, 0);
}

void features_detect(void)
{
    features_reset_core();

    struct leaf basic = read_leaf(1);
    struct leaf extended = read_leaf(7);
    unsigned address_bits = read_leaf(0x80000008).eax & 0xff;

    machine.frame_limit = (1ULL << (address_bits ? address_bits : 36)) / PAGE_BYTES;
    adopt(read_leaf(0x80000001).edx & EXTENDED1_EDX_NO_EXECUTE, 0, MACHINE_HAS_NO_EXECUTE);
    if (!machine_has(MACHINE_HAS_NO_EXECUTE))
        panic("this CPU has no no-execute pages; the firmware may have a switch, called NX or XD");
    if (!(basic.edx & LEAF1_EDX_APIC))
        panic("this CPU has no local APIC, or the firmware has turned it off");
    if (!(basic.edx & LEAF1_EDX_TSC))
        panic("this CPU has no time stamp counter");

    adopt(basic.ecx & bit_XSAVE && basic.ecx & bit_AVX, CR4_XSAVE, MACHINE_HAS_AVX);
    adopt(extended.ebx & LEAF7_EBX_FSGSBASE, CR4_FSGSBASE, MACHINE_HAS_FSGSBASE);
    adopt(extended.ebx & LEAF7_EBX_SMEP, CR4_SMEP, 0);
    adopt(extended.ebx & LEAF7_EBX_SMAP, CR4_SMAP, 0);
    adopt(extended.ecx & LEAF7_ECX_UMIP, CR4_UMIP, 0);
    adopt(extended.ecx & LEAF7_ECX_KEYS, 0, MACHINE_HAS_KEYS);
    /* The gates clear vector registers with one AVX instruction, and rely on the GS base. */
    adopt(machine_has(MACHINE_HAS_KEYS) && machine_has(MACHINE_HAS_AVX) &&
              machine_has(MACHINE_HAS_FSGSBASE) && !machine_has_turned_off("mpk"),
          CR4_KEYS, MACHINE_USES_GATES);
    adopt(basic.ecx & LEAF1_ECX_PCID && !machine_has_turned_off("pcid"), CR4_PCID,
          MACHINE_USES_PCID);
    adopt(basic.ecx & LEAF1_ECX_HYPERVISOR, 0, MACHINE_IS_GUEST);
    adopt(basic.ecx & LEAF1_ECX_X2APIC && wants_x2apic(), 0, MACHINE_USES_X2APIC);
    adopt(basic.ecx & LEAF1_ECX_TSC_DEADLINE && !machine_has_turned_off("tsc-deadline"), 0,
          MACHINE_USES_TSC_DEADLINE);
    adopt(read_leaf(0x80000007).edx & EXTENDED7_EDX_INVARIANT_TSC, 0, MACHINE_HAS_INVARIANT_TSC);
}

uint32_t features_apic_id(void)
{
    struct leaf topology = read_leaf(LEAF_TOPOLOGY);

    return topology.ebx ? topology.edx : read_leaf(1).ebx >> 24;
}

uint64_t features_ticks_per_second(void)
{
    struct leaf crystal = read_leaf(LEAF_CRYSTAL);

    if (machine_has(MACHINE_IS_GUEST) && read_leaf(LEAF_HYPERVISOR_CLOCK).eax)
        return read_leaf(LEAF_HYPERVISOR_CLOCK).eax * 1000ULL;
    if (crystal.eax && crystal.ebx && crystal.ecx)
        return (uint64_t)crystal.ecx * crystal.ebx / crystal.eax;
    return (uint16_t)read_leaf(LEAF_FREQUENCY).eax * 1000000ULL;
}
