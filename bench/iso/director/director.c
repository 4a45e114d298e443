/*
 * Starts the components in the param `run`, in order. It waits for those whose names start with
 * "meter" to end, so that they have the machine to themselves, and for the others to be ready.
 */
#include <cpuid.h>
#include <interfaces/control.h>
#include <janus/self.h>
#include <string.h>

#include "bench/component.h"

#define BRAND_LEAF 0x80000002U
#define HYPERVISOR_LEAF 0x40000000U

static void describe_machine(bool uses_gates)
{
    uint32_t words[13] = {0};

    for (uint32_t *at = words, leaf = BRAND_LEAF; at < &words[12]; at += 4, leaf++)
        __cpuid(leaf, at[0], at[1], at[2], at[3]);
    printf("%s, with %s\n", (char *)words, uses_gates ? "gates" : "mpk=off");
    printf("Time stamp counter ticks at %lu MHz, and kernel entries\n",
           janus_self.ticks_per_second / 1000000);
    __cpuid(HYPERVISOR_LEAF, words[3], words[0], words[1], words[2]);
    if (memcmp(words, "TCGTCGTCGTCG", 12) == 0)
        puts("This is QEMU's emulator, so the figures are NOT cycles");
}

static bool run(const char *name)
{
    uint32_t component = must(janus_find(name));
    uint8_t status = 0;

    must(control_create(component));
    if (strncmp(name, "meter", strlen("meter")) == 0)
        must(control_await_gone(component, JANUS_FOREVER, &status));
    else
        must(control_await_ready(component, JANUS_FOREVER));
    return status == 0;
}

static bool run_all(char *names)
{
    bool passed = true;

    for (char *name; (name = strsep(&names, " "));)
        passed = run(name) && passed;
    return passed;
}

int main(void)
{
    bool uses_gates = janus_self.machine & MACHINE_USES_GATES;

    describe_machine(uses_gates);
    bool passed = !uses_gates || run_all(getenv("run_with_gates"));
    passed = run_all(getenv("run")) && passed;
    puts(passed ? "All benchmarks have run" : "A benchmark has failed");
    return !passed;
}
