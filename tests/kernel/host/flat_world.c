#include "flat_world.h"

#include <string.h>

#include "kernel/syscall.h"

void flat_start(void)
{
    held(PAGER)->type = CAPABILITY_PAGER;
    CHECK(CALL(SYS_PAGE_TABLE_CREATE, MEMORY, FLAT_SPACE, false, FLAT_KEY) == 0);
    for (uint64_t page = 0; page < FILE_PAGES; page++)
        CHECK(CALL(SYS_PAGE_TABLE_MAP, FLAT_SPACE, (FLAT_FILE + page * PAGE_BYTES) | MAP_SHARE, 1,
                   MEMORY, ROOT_SPACE, FRAMES_BASE) == 1);
    CHECK(CALL(SYS_CAPABILITY_TABLE_CREATE, MEMORY, FLAT_TABLE, TO_PAGER + 1) == 0);
    CHECK(CALL(SYS_COMPONENT_CREATE, MEMORY, FLAT, FLAT_ID, FLAT_KEY, FLAT_SPACE, FLAT_TABLE) > 0);
    CHECK(CALL(SYS_COMPONENT_CONFIGURE, FLAT, FLAT_BASE + 8, FLAT_BASE + 8, LINUX_ENTRY,
               FLAT_BASE + STACK_AREA) == 0);
    CHECK(CALL(SYS_ENDPOINT_CREATE, FLAT, ROOT_TABLE, TO_FLAT) == 0);
    CHECK(CALL(SYS_ENDPOINT_CREATE, ROOT, ROOT_TABLE, TO_PAGER) == 0);
    CHECK(CALL(SYS_CAPABILITY_COPY, TO_PAGER, FLAT_TABLE, TO_PAGER) == 0);
    CHECK(CALL(SYS_FLAT_SET_ASIDE, FLAT_SPACE, FREE_MEMORY, FLAT_PAGES) == FLAT_PAGES);
}

void flat_enter(void)
{
    CALL(SYS_CALL, 0, 0, 0, TO_FLAT);
    CHECK(core.component == components[FLAT_ID]);
}

void flat_call_pager(void)
{
    CALL(SYS_CALL, 0, 0, 0, TO_PAGER);
    CHECK(core.component == components[CONSTRUCTOR_ID]);
}

void flat_check_reflection(uint64_t *dice, uint64_t ip, uint64_t number)
{
    for (uint64_t *word = &registers.r15; word <= &registers.rax; word++)
        *word = roll(dice);
    registers.rax = number;
    registers.r10 = TO_PAGER;
    registers.rsp = roll(dice);
    registers.rip = registers.rcx = ip;
    registers.vector = BY_SYSRET;

    struct registers expected = registers;
    expected.r11 = registers.rsp;
    expected.rsp = component_stack(core.component, core.thread->id);
    expected.rip = core.component->linux_entry;
    expected.vector = 0;
    syscall_handle(&registers);
    CHECK(memcmp(&registers, &expected, sizeof expected) == 0);
}
