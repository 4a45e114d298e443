/* What real firmware and IOMMUs do, and QEMU's do not. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "constructor/platform/iommu/iommu.h"
#include "machine.h"
#include "tests/lib/libc/check.h"
#include "unit.h"

enum {
    BUFFER = 0x4000000,
    ELSEWHERE = 0x8000000,
};

static void check_confines(void)
{
    iommu_confine(NIC, "nicmgr");
    CHECK(iommu_is_on() && strstr(said, "confines"));
    CHECK(iommu_allow(BUFFER, 2));
    CHECK(unit_dma(NIC, BUFFER) && unit_dma(NIC, BUFFER + 4096));
    CHECK(!unit_dma(NIC, BUFFER + 8192) && !unit_dma(NIC, ELSEWHERE));
    CHECK(!unit_dma(DISK, BUFFER));
}

static void check_stays_off(const char *reason)
{
    iommu_confine(NIC, "nicmgr");
    CHECK(!iommu_is_on() && strstr(said, reason) && strstr(said, "nicmgr is trusted"));
    CHECK(unit_dma(NIC, ELSEWHERE) && unit_dma(USB, ELSEWHERE));
}

/* More flushes than the queue has room for. */
static void pages_come_and_go_at_once(void)
{
    check_confines();
    for (int i = 0; i < 100; i++) {
        iommu_allow_none();
        CHECK(!unit_dma(NIC, BUFFER));
        CHECK(iommu_allow(BUFFER, 1) && unit_dma(NIC, BUFFER));
    }
}

static void buffers_above_512_gib_are_mapped_if_it_can(void)
{
    unit.capabilities |= WALKS_3_LEVELS;
    check_confines();
    CHECK(iommu_allow(1ULL << 39, 1) && unit_dma(NIC, 1ULL << 39));
}

static void the_nic_cannot_go_past_the_caches_if_it_can_help_it(void)
{
    unit.extended |= FORCES_SNOOPING;
    check_confines();
    CHECK(unit_dma(NIC, BUFFER) == PASSED_AND_SNOOPED);
}

static void three_levels_refuse_what_they_cannot_map(void)
{
    unit.capabilities = WALKS_3_LEVELS;
    check_confines();
    CHECK(!iommu_allow(1ULL << 39 | ELSEWHERE, 1) && !unit_dma(NIC, ELSEWHERE));
}

static void reserved_memory_for_the_nic_keeps_it_off(void)
{
    firmware_reserve_for(NIC);
    check_stays_off("firmware has reserved memory for the NIC");
}

static void reserved_memory_for_a_bridge_above_the_nic_keeps_it_off(void)
{
    firmware_reserve_for(NIC_PORT);
    check_stays_off("firmware has reserved memory for the NIC");
}

static void firmware_keeps_its_other_devices(void)
{
    unit.capabilities |= WALKS_3_LEVELS;
    firmware_reserve_for(USB);
    firmware_reserve_for(GRAPHICS);
    check_confines();
    CHECK(unit_dma(USB, ELSEWHERE) && unit_dma(GRAPHICS, ELSEWHERE));
}

static void reserved_memory_for_a_bridge_is_for_all_behind_it(void)
{
    firmware_reserve_for(OTHER_PORT);
    check_confines();
    CHECK(unit_dma(OTHER_BRIDGE, ELSEWHERE) && unit_dma(SENSORS, ELSEWHERE));
}

static void firmware_keeps_them_under_any_name_that_a_bridge_gives(void)
{
    firmware_reserve_for(KEYBOARD);
    check_confines();
    CHECK(unit_dma(KEYBOARD, ELSEWHERE) && unit_dma(OTHER_BRIDGE, ELSEWHERE));
    CHECK(unit_dma(KEYBOARD & 0xff00, ELSEWHERE) && !unit_dma(SENSORS, ELSEWHERE));
}

static void a_unit_that_cannot_pass_them_through_stays_off(void)
{
    unit.extended &= ~PASSES_THROUGH;
    firmware_reserve_for(USB);
    check_stays_off("cannot leave firmware its devices");
}

static void no_name_that_the_nic_may_get_is_left_to_firmware(void)
{
    firmware_reserve_for(NIC_NEIGHBOUR);
    check_confines();
    CHECK(unit_dma(NIC_NEIGHBOUR, BUFFER) && !unit_dma(NIC_NEIGHBOUR, ELSEWHERE));
    CHECK(unit_dma(NIC_BRIDGE, BUFFER) && !unit_dma(NIC_BRIDGE, ELSEWHERE));
}

static void a_unit_without_a_queue_stays_off(void)
{
    unit.extended &= ~HAS_QUEUE;
    check_stays_off("of an unknown kind");
}

static void leave_everything_on(void)
{
    unit.capabilities |= HAS_PROTECTED_MEMORY;
    unit.protected_memory = 1U << 31 | 1;
    unit.status = TRANSLATES | USES_QUEUE | REMAPS_INTERRUPTS;
}

/* Remapping would block the NIC's interrupts, which are in the older format. */
static void what_firmware_left_on_is_undone(void)
{
    leave_everything_on();
    check_confines();
    CHECK(!(unit.status & REMAPS_INTERRUPTS));
}

static void it_is_undone_for_a_trusted_driver_too(void)
{
    leave_everything_on();
    firmware_reserve_for(NIC);
    check_stays_off("firmware has reserved memory for the NIC");
    CHECK(!(unit.status & REMAPS_INTERRUPTS));
}

static void all_that_holds_in_another_pci_segment(void)
{
    firmware_move_to_segment(3);
    firmware_reserve_for(OTHER_PORT);
    iommu_confine(3 << 16 | NIC, "nicmgr");
    CHECK(iommu_is_on() && iommu_allow(BUFFER, 1));
    CHECK(unit_dma(NIC, BUFFER) && unit_dma(NIC_BRIDGE, BUFFER) && !unit_dma(NIC, ELSEWHERE));
    CHECK(unit_dma(KEYBOARD, ELSEWHERE) && !unit_dma(DISK, ELSEWHERE));
}

static void a_unit_of_another_segment_is_not_the_nics(void)
{
    iommu_confine(3 << 16 | NIC, "nicmgr");
    CHECK(!iommu_is_on() && strstr(said, "no Intel IOMMU"));
}

/* The constructor turns its IOMMU on only once, so each case has a process of its own. */
static void run_alone(void (*test)(void), const char *name)
{
    int status = -1;

    if (fork() == 0) {
        test();
        _exit(0);
    }
    wait(&status);
    printf("%s %s\n", status == 0 ? "passed" : "failed", name);
    (void)fflush(stdout);
}

#undef RUN
#define RUN(test) run_alone(test, #test)

int main(void)
{
    RUN(pages_come_and_go_at_once);
    RUN(buffers_above_512_gib_are_mapped_if_it_can);
    RUN(the_nic_cannot_go_past_the_caches_if_it_can_help_it);
    RUN(three_levels_refuse_what_they_cannot_map);
    RUN(reserved_memory_for_the_nic_keeps_it_off);
    RUN(reserved_memory_for_a_bridge_above_the_nic_keeps_it_off);
    RUN(firmware_keeps_its_other_devices);
    RUN(reserved_memory_for_a_bridge_is_for_all_behind_it);
    RUN(firmware_keeps_them_under_any_name_that_a_bridge_gives);
    RUN(a_unit_that_cannot_pass_them_through_stays_off);
    RUN(no_name_that_the_nic_may_get_is_left_to_firmware);
    RUN(a_unit_without_a_queue_stays_off);
    RUN(what_firmware_left_on_is_undone);
    RUN(it_is_undone_for_a_trusted_driver_too);
    RUN(all_that_holds_in_another_pci_segment);
    RUN(a_unit_of_another_segment_is_not_the_nics);
    return 0;
}
