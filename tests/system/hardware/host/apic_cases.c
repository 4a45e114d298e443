/* The kernel's choice of features and its APIC driver, from each state that firmware may leave. */
#include <string.h>

#include "apic_model.h"
#include "kernel/abi/events.h"
#include "kernel/console.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/features.h"
#include "tests/lib/libc/check.h"

static unsigned leaves[0x17][4], hypervisor_khz;

void panic(const char *reason)
{
    puts(reason);
    exit(1);
}

void model_cpuid(unsigned leaf, unsigned *a, unsigned *b, unsigned *c, unsigned *d)
{
    /* Past its last leaf, a CPU answers with anything. */
    unsigned answer[4] = {0x1234, 0x1234, 0x1234, 0x1234};
    unsigned last = apic.switches & LIMITS_CPUID ? 2 : leaves[0][0];

    if (leaf <= last)
        memcpy(answer, leaves[leaf], sizeof answer);
    if (leaf == 0)
        answer[0] = last, answer[1] = apic.is_amd ? signature_AMD_ebx : signature_INTEL_ebx;
    if (leaf >= 0x80000000)
        answer[0] = 0x80000001, answer[3] = 1 << 20;
    if (leaf >> 28 == 4)
        answer[0] = leaf == 0x40000000 ? 0x40000010 : hypervisor_khz;
    *a = answer[0], *b = answer[1], *c = answer[2], *d = answer[3];
}

static void start(struct apic state, const char *option)
{
    apic = state;
    machine = (struct machine){0};
    memcpy(machine.found.options, option, strlen(option));
    memset(leaves, 0, sizeof leaves);
    leaves[0][0] = 7;
    leaves[1][2] = 1 << 17 | apic.has_x2apic << 21 | apic.has_deadline << 24;
    leaves[1][2] |= (unsigned)apic.is_virtual << 31;
    leaves[1][3] = 1 << 4 | 1 << 9;
    leaves[7][1] = 1 << 1 | 1 << 7 | 1 << 20;
    leaves[7][2] = 1 << 3;
    leaves[7][3] = 1 << 29;
    features_control4 = 0;
    features_detect();
    apic_init();
}

static void check_driver(void)
{
    for (uint32_t target = 3; target < 255; target += 251) {
        apic.has_buffered_stores = true;
        apic_interrupt_core(target, VECTOR_SETTLE);
        CHECK(apic.target == target && apic.command == (0x4000 | VECTOR_SETTLE));
    }
    apic_reset_core(9);
    CHECK(apic.target == 9 && apic.command == 0x4500);
    apic_start_core(9, 7);
    CHECK(apic.command == 0x4607);
    CHECK(apic_message_address() == (0xfee00000 | OWN_ID << 12));
    apic.is_in_service = true;
    apic_acknowledge();
    CHECK(!apic.is_in_service);
}

static void check_timer(void)
{
    const uint64_t deadline = apic.now + 1000000;

    CHECK(!apic.fires_at && (uint8_t)apic.registers[0x32] == VECTOR_FIRST_LINE + LINE_TIMER);
    apic_set_timer(deadline);
    CHECK(apic.fires_at >= deadline && apic.fires_at <= deadline + 100);
    apic_set_timer(0);
    CHECK(apic.fires_at && apic.fires_at <= apic.now + TICKS_PER_COUNT);
    apic_set_timer(UINT64_MAX);
    CHECK(apic.fires_at > apic.now + UINT32_MAX);
}

static void every_mode_and_option_works(void)
{
    const char *const options[] = {"", "x2apic=off", "tsc-deadline=off", "pcid=off", "x2apic=on"};
    const struct apic states[] = {
        {.mode = DISABLED},
        {.mode = XAPIC, .has_deadline = true},
        {.mode = DISABLED, .has_x2apic = true, .is_virtual = true},
        {.mode = XAPIC, .has_x2apic = true, .has_deadline = true},
        {.mode = X2APIC, .has_x2apic = true, .has_deadline = true},
        {.mode = X2APIC, .has_x2apic = true, .is_virtual = true},
        {.mode = X2APIC, .has_x2apic = true, .has_deadline = true, .is_locked = true},
    };

    for (size_t i = 0; i < sizeof states / sizeof *states; i++) {
        for (int option = 0; option < 5; option++) {
            bool is_wanted = option == 4 || (states[i].is_virtual && option != 1);

            start(states[i], options[option]);
            CHECK(apic.mode == (apic.is_locked || (apic.has_x2apic && is_wanted) ? X2APIC : XAPIC));
            CHECK((apic.registers[0x32] >> 17 == 2) == (apic.has_deadline && option != 2));
            CHECK((features_control4 >> 17 & 1) == (option != 3));
            CHECK(machine_has(MACHINE_USES_PCID) == (option != 3));
            check_timer();
            check_driver();
        }
    }
}

static void cpuid_gives_a_rate_and_an_id_only_from_leaves_that_exist(void)
{
    start((struct apic){.mode = XAPIC}, "");
    leaves[1][1] = 0x21 << 24;
    hypervisor_khz = 1234567;
    CHECK(!features_ticks_per_second() && features_apic_id() == 0x21);
    leaves[0][0] = 0x16;
    leaves[0x16][0] = 2100;
    leaves[0x15][0] = 2, leaves[0x15][1] = 176;
    CHECK(features_ticks_per_second() == 2100000000 && features_apic_id() == 0x21);
    leaves[0x15][2] = 24000000;
    leaves[0xb][1] = 2, leaves[0xb][3] = 0x121;
    CHECK(features_ticks_per_second() == 2112000000 && features_apic_id() == 0x121);
    start((struct apic){.mode = XAPIC, .is_virtual = true}, "");
    CHECK(features_ticks_per_second() == 1234567000);
}

static void the_firmwares_offset_of_the_clock_is_cleared(void)
{
    start((struct apic){.mode = XAPIC, .adjustment = -5000}, "");
    CHECK(apic.adjustment == 0);
}

static void the_firmwares_limit_on_cpuid_hides_nothing(void)
{
    const uint64_t smep_and_smap = 3 << 20;
    const uint64_t others = 1ULL << 38 | 1;
    const struct apic limited = {.mode = XAPIC, .switches = LIMITS_CPUID | others, .adjustment = 9};

    start(limited, "");
    CHECK(machine_has(MACHINE_HAS_KEYS) && (features_control4 & smep_and_smap) == smep_and_smap);
    CHECK(apic.switches == others);
    apic = limited; /* a further core */
    features_reset_core();
    CHECK(apic.switches == others && apic.adjustment == 0);
}

/* The model faults on a register that the CPU lacks. */
static void an_old_amd_is_not_asked_for_that_limit(void)
{
    start((struct apic){.mode = XAPIC, .is_amd = true}, "");
    leaves[0][0] = 1;
    features_control4 = 0;
    features_detect();
    CHECK(!(features_control4 >> 20));
}

int main(void)
{
    RUN(every_mode_and_option_works);
    RUN(cpuid_gives_a_rate_and_an_id_only_from_leaves_that_exist);
    RUN(the_firmwares_offset_of_the_clock_is_cleared);
    RUN(the_firmwares_limit_on_cpuid_hides_nothing);
    RUN(an_old_amd_is_not_asked_for_that_limit);
    return 0;
}
