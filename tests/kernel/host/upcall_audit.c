#include "upcall_audit.h"

#include <string.h>

#include "kernel/abi/upcall.h"
#include "world.h"

#define MARK 0x6d61726b00000000

enum {
    AUDITED_THREADS = 16,
};

uint64_t upcalls_seen[2];

/* By thread: the identity of the home that has yet to hear of an interruption, or 0. */
static uint64_t owed[AUDITED_THREADS];

/* The active thread's area, found apart from the kernel. NULL if the kernel may not write it. */
static struct upcall *find_area(void)
{
    uint64_t address =
        component_stack(core.component, core.thread->id) + core.component->upcall_offset;
    uint64_t offset = address % PAGE_BYTES;

    if (address - key_base(core.component->key) >= key_base(1) || offset % 8 ||
        offset > PAGE_BYTES - sizeof(struct upcall))
        return NULL;
    const uint64_t *entry = paging_entry(core.thread->page_table, address, 1, NULL);
    if (!entry || ~*entry & (PAGE_PRESENT | PAGE_WRITABLE) || *entry & PAGE_UNCACHED)
        return NULL;
    return physical_to_kernel((*entry & PAGE_ADDRESS) + offset);
}

/* What the CPU does when the component itself writes to its area. */
static void mark_area_as_accessed(void)
{
    uint64_t address =
        component_stack(core.component, core.thread->id) + core.component->upcall_offset;

    *paging_entry(core.thread->page_table, address, 1, NULL) |= PAGE_ACCESSED;
}

void upcall_audit_start(uint64_t *dice)
{
    memset(owed, 0, sizeof owed);
    for (uint64_t i = 0; i < 2 && below(dice, 4); i++) {
        struct component *component = components[CLIENT_ID + i];
        uint64_t base = key_base(component->key);

        CHECK(CALL(SYS_PAGE_TABLE_MAP, SPACE, base | MAP_WRITABLE, 1, MEMORY) == 1);
        memset(
            physical_to_kernel(*paging_entry(component->page_table, base, 1, NULL) & PAGE_ADDRESS),
            0, PAGE_BYTES);
        component->upcall_entry = base + 1;
        component->upcall_offset = base - component_stack(component, THREAD_ID);
    }
    CHECK(CALL(SYS_CAPABILITY_COPY, ENDPOINT, CLIENT_TABLE, SERVER) == 0);
    if (below(dice, 2))
        CHECK(CALL(SYS_CAPABILITY_COPY, THREAD, SERVER_TABLE, THREAD) == 0);
}

void upcall_audit_before(void)
{
    for (uint64_t *each = &registers.r15; each <= &registers.rax; each++)
        *each = MARK | core.component->id;
    /* Never the entry, so that an upcall shows. */
    registers.rip = key_base(core.component->key) + 2;
}

void upcall_audit_interruption(uint64_t slot)
{
    const struct capability *capability =
        capability_find(core.component->table, slot, CAPABILITY_THREAD);

    if (capability && capability->thread->core == &core && capability->thread->id < COUNT(owed))
        owed[capability->thread->id] = capability->thread->home;
}

void upcall_audit_resume(uint64_t *dice)
{
    struct upcall *area = find_area();

    if (!area || !core.component->upcall_entry)
        return;
    mark_area_as_accessed();
    area->state = registers;
    area->state.rip = ONE_OF(dice, registers.rip, registers.rip, IN_CALLGATE, boundary(dice));
    area->state.cs = ONE_OF(dice, KERNEL_CODE, roll(dice));
    area->state.ss = roll(dice);
    area->state.rflags = roll(dice);
    area->is_pending = below(dice, 2);
}

static void check_upcall(struct upcall *area)
{
    CHECK(area && area->is_full && registers.rflags == FRESH_FLAGS);
    CHECK(registers.rip >> KEY_SHIFT == core.component->key);
    for (const uint64_t *each = &area->state.r15; each <= &area->state.rax; each++) {
        bool is_passed_on = each == &area->state.rdi || each == &area->state.rsi ||
                            each == &area->state.r8 || (each == &area->state.r9 && core.depth);

        CHECK(is_passed_on || *each >> 32 != MARK >> 32 || *each == (MARK | core.component->id));
    }
    upcalls_seen[area->state.vector == UPCALL_INTERRUPTION]++;
}

void upcall_audit_after(uint64_t *dice)
{
    const struct component *component = core.component;
    struct upcall *area = find_area();
    uint32_t id = core.thread->id;
    bool has_upcall = component->upcall_entry && registers.rip == component->upcall_entry &&
                      registers.rdi == registers.rsp &&
                      registers.rsp == component_stack(component, id) + component->upcall_offset;

    /* Interrupts are on, and the I/O privilege level is 0. */
    CHECK((registers.rflags & 0x3200) == 0x200 && registers.ss == USER_DATA);
    if (has_upcall)
        check_upcall(area);
    if (id < COUNT(owed) && core.depth == 0) {
        if (owed[id] == component->identity && component->upcall_entry)
            CHECK(area && (has_upcall || area->is_pending));
        owed[id] = 0;
    }
    if (area && component->upcall_entry && below(dice, 8)) {
        mark_area_as_accessed();
        area->is_full = area->is_pending = false;
        area->is_held = below(dice, 4) == 0;
    }
}
