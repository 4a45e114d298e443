#include "constructor/greeting.h"

#include "constructor/memory/pool.h"
#include "constructor/platform/console/console.h"
#include "constructor/state/image.h"

static const char *either(enum machine_feature feature, const char *with, const char *without)
{
    return boot->machine & feature ? with : without;
}

static void say_machine(void)
{
    const char *const sources[] = {[CLOCK_FROM_HPET] = "the HPET",
                                   [CLOCK_FROM_ACPI_TIMER] = "the ACPI timer",
                                   [CLOCK_FROM_PIT] = "the PIT",
                                   [CLOCK_FROM_CPUID] = "CPUID"};

    console_say("%u core%s, %lu MiB free, %s, %s, %s timer", boot->core_count,
                boot->core_count == 1 ? "" : "s", free_memory_pages() * PAGE_BYTES >> 20,
                either(MACHINE_USES_PCID, "PCID", "no PCID"),
                either(MACHINE_USES_X2APIC, "x2APIC", "xAPIC"),
                either(MACHINE_USES_TSC_DEADLINE, "TSC-deadline", "countdown"));
    console_say("the clock runs at %lu kHz, by %s%s", boot->ticks_per_second / 1000,
                sources[boot->found.clock_source],
                either(MACHINE_HAS_INVARIANT_TSC, "", "; this CPU may vary that rate"));
    if (!boot->found.acpi_root)
        console_say("the firmware has no ACPI tables, so no other core is known");
    if (boot->machine & MACHINE_USES_X2APIC && option_is(boot->found.options, "x2apic", "off"))
        console_say("x2apic=off has no effect: the firmware has locked x2APIC on");
}

static void say_left_out(uint32_t count, const char *reason)
{
    if (count)
        console_say("cores left out %s: %u", reason, count);
}

static void say_mode(void)
{
    const char *reason = "mpk=off";

    if (uses_gates()) {
        console_say("protection keys are on: calls and thread switches go through gates");
        return;
    }
    if (!(boot->machine & MACHINE_HAS_KEYS))
        reason = "this CPU has none";
    else if (!(boot->machine & MACHINE_HAS_AVX))
        reason = "the gates need AVX too";
    else if (!(boot->machine & MACHINE_HAS_FSGSBASE))
        reason = "the gates need FSGSBASE too";
    console_say("protection keys are off (%s): each component has its own page table, and calls "
                "and thread switches go through the kernel",
                reason);
}

static void say_cores(void)
{
    if (boot->core_count < plan->core_count)
        console_say("the spec has %u cores and this machine %u, so core numbers wrap around",
                    plan->core_count, boot->core_count);
    else if (boot->core_count > 1)
        console_say("running on %u of this machine's %u cores", plan->core_count, boot->core_count);
}

void greeting_say(void)
{
    /* `janus run` chose the machine, and has told its user. */
    if (!option_is(boot->found.options, "exit", "qemu"))
        say_machine();
    say_left_out(boot->found.cores_past_limits, "past the 64th, or for an APIC id above 254");
    say_left_out(boot->found.cores_silent, "because they did not start");
    say_left_out(boot->found.cores_out_of_step, "because their clocks are out of step");
    say_mode();
    say_cores();
}
