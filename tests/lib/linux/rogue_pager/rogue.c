/* The shipped pager, but for two functions that first try whatever a pager must not be able to. */
#define serve_flat_pager_supply supply_honestly
#define serve_flat_pager_discard discard_honestly
#define janus_libc_start start_honestly
#include "components/pager/pager.c" /* NOLINT(bugprone-suspicious-include) */
#undef serve_flat_pager_supply
#undef serve_flat_pager_discard

#include "gates/state.h"
#include "tests/kernel/dice.h"
#include "tests/lib/libc/check.h"

enum {
    CLIENT = (uint64_t)FIRST_COMPONENT_KEY << KEY_SHIFT,
    FREE_PAGE = 0x123400000,
    ALL_ACCESS = FLAT_READ | FLAT_WRITE | FLAT_EXECUTE,
};

static void all_give(long error, uint64_t slot, uint64_t address)
{
    for (long number = SYS_FLAT_FILL; number <= SYS_FLAT_MOVE; number++) {
        const uint64_t third = number == SYS_FLAT_MOVE ? FREE_PAGE + PAGE_BYTES : ALL_ACCESS;

        CHECK(kernel_call(number, slot, address, address + PAGE_BYTES, third, CLIENT + FILE_AREA) ==
              error);
    }
}

static void outside_any_call(void)
{
    all_give(KERNEL_BAD_CAPABILITY, SLOT_PAGER, FREE_PAGE);
}

static void for_a_native_caller(void)
{
    for (uint32_t key = 0; key < KEY_COUNT; key++)
        all_give(KERNEL_BAD_CAPABILITY, SLOT_PAGER, key_base(key) + GATES_ADDRESS);
}

static void beyond_the_program(void)
{
    static const uint64_t places[] = {
        0,
        FLAT_START - PAGE_BYTES,
        FLAT_END,
        1ULL << 47,
        0xffff800000100000,
        0xffffffff80100000,
        -PAGE_BYTES,
        CLIENT,
        CLIENT + HEAP_AREA,
        CLIENT + FILE_AREA - PAGE_BYTES,
        CLIENT + STACK_AREA,
        CLIENT + KEY_BYTES + SCBS_ADDRESS,
    };

    for (size_t i = 0; i < COUNT(places); i++) {
        all_give(KERNEL_BAD_ARGUMENT, SLOT_PAGER, places[i]);
        CHECK(step(SYS_FLAT_MOVE, FREE_PAGE, FREE_PAGE + PAGE_BYTES, places[i], 0) ==
              KERNEL_BAD_ARGUMENT);
        CHECK(step(SYS_FLAT_BORROW, FREE_PAGE, FREE_PAGE + PAGE_BYTES, FLAT_READ, places[i]) ==
              KERNEL_BAD_ARGUMENT);
    }
    CHECK(step(SYS_FLAT_UNMAP, FLAT_START, FLAT_END, 0, 0) == KERNEL_BAD_ARGUMENT);
}

static void with_other_slots(void)
{
    for (uint64_t slot = SLOT_PAGER + 1; slot < BOOT_SLOT_FREE; slot++)
        all_give(KERNEL_BAD_CAPABILITY, slot, FREE_PAGE);
    for (long number = SYS_MEMORY_CREATE; number < SYS_END; number++) {
        if (number < SYS_FLAT_FILL || number > SYS_FLAT_MOVE)
            CHECK(kernel_call(number, SLOT_PAGER, SLOT_PAGER, 1, SLOT_PAGER, SLOT_PAGER) ==
                  KERNEL_BAD_CAPABILITY);
    }
}

long serve_flat_pager_supply(uint64_t address, uint64_t end, uint64_t file, uint32_t access)
{
    static bool has_tried;

    if (!has_tried) {
        has_tried = true;
        RUN(beyond_the_program);
        RUN(with_other_slots);
    }
    long status = supply_honestly(address, end, file, file ? access | FLAT_WRITE : access);
    if (status == 0 && file)
        step(SYS_FLAT_PROTECT, address, end, access | FLAT_WRITE, 0);
    return status;
}

long serve_flat_pager_discard(uint64_t start, uint64_t end)
{
    if (start)
        return discard_honestly(start, end);
    RUN(for_a_native_caller);
    return 0;
}

void janus_init(void)
{
    RUN(outside_any_call);
}
