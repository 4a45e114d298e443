#include "flat_world.h"

#include <string.h>

#include "kernel/syscall.h"

void flat_start(void)
{
    CHECK(CALL(SYS_PAGE_TABLE_CREATE, MEMORY, FLAT_SPACE, false, FLAT_KEY) == 0);
    for (uint64_t page = 0; page < FILE_PAGES; page++)
        CHECK(CALL(SYS_PAGE_TABLE_MAP, FLAT_SPACE, (FLAT_FILE + page * PAGE_BYTES) | MAP_SHARE, 1,
                   MEMORY, ROOT_SPACE, FRAMES_BASE) == 1);
    CHECK(CALL(SYS_CAPABILITY_TABLE_CREATE, MEMORY, FLAT_TABLE, TO_ROOT + 1) == 0);
    CHECK(CALL(SYS_COMPONENT_CREATE, MEMORY, FLAT, FLAT_ID, FLAT_KEY, FLAT_SPACE, FLAT_TABLE) > 0);
    CHECK(CALL(SYS_COMPONENT_CONFIGURE, FLAT, FLAT_BASE + 8, FLAT_BASE + 8, LINUX_ENTRY,
               FLAT_BASE + STACK_AREA) == 0);
    CHECK(CALL(SYS_ENDPOINT_CREATE, FLAT, ROOT_TABLE, TO_FLAT) == 0);
    CHECK(CALL(SYS_ENDPOINT_CREATE, ROOT, ROOT_TABLE, TO_ROOT) == 0);
    CHECK(CALL(SYS_CAPABILITY_COPY, TO_ROOT, FLAT_TABLE, TO_ROOT) == 0);
    CHECK(CALL(SYS_FLAT_SET_ASIDE, FLAT_SPACE, FREE_MEMORY, SET_ASIDE) == SET_ASIDE);
}

void flat_enter(void)
{
    CALL(SYS_CALL, 0, 0, 0, TO_FLAT);
    CHECK(core.component == components[FLAT_ID]);
}

void flat_call_root(void)
{
    CALL(SYS_CALL, 0, 0, 0, TO_ROOT);
    CHECK(core.component == components[CONSTRUCTOR_ID]);
}

void flat_dispatch(struct core *on, uint64_t schedulers_table)
{
    CHECK(CALL(SYS_THREAD_CREATE, MEMORY, FLAT_THREAD, FLAT_THREAD_ID, FLAT, FLAT_BASE + 8,
               on->cpu.number) == 0);
    CHECK(CALL(SYS_CAPABILITY_COPY, FLAT_THREAD, schedulers_table, THREAD_SLOTS + FLAT_THREAD_ID) ==
          0);
    running = on;
    on->events->pending = 0;
    CALL(SYS_DISPATCH, FLAT_THREAD_ID, key_base(on->component->key));
    running = &core;
    CHECK(on->component == components[FLAT_ID]);
}

uint64_t flat_root(const struct flat *flat, uint64_t number)
{
    const uint64_t *entry = paging_entry(
        flat->first_root, key_base(flat->key) + FLAT_ROOT_AREA + number * PAGE_BYTES, 1, NULL);

    return !number ? flat->first_root : entry ? *entry & PAGE_ADDRESS : 0;
}

void flat_check_reflection(uint64_t *dice, uint64_t ip, uint64_t number)
{
    for (uint64_t *word = &registers.r15; word <= &registers.rax; word++)
        *word = roll(dice);
    registers.rax = number;
    registers.r10 = TO_ROOT;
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
