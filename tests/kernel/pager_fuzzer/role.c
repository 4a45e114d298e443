/* The fuzzer with a pager's capability. The thread that the referee lends it is a flat space's. */
#include "role.h"

#include <errno.h>
#include <interfaces/flat_pager.h>

#include "kernel/abi/syscall.h"

bool role_has(uint64_t number, uint64_t slot)
{
    return number >= SYS_FLAT_FILL && number <= SYS_FLAT_MOVE && slot == SLOT_PAGER &&
           janus_caller();
}

bool role_step(uint64_t *dice)
{
    const long number = ONE_OF(dice, SYS_FLAT_FILL, SYS_FLAT_FILL + below(dice, 5));
    const uint64_t start = choose_flat_address(dice);
    const uint64_t end = start + below(dice, 40) * PAGE_BYTES;
    const uint64_t third = number == SYS_FLAT_MOVE ? choose_flat_address(dice) : roll(dice);
    const long result =
        kernel_call(number, SLOT_PAGER, start, end, third, choose_flat_address(dice));

    if (!janus_caller())
        return result == KERNEL_BAD_CAPABILITY;
    if (!flat_holds(key_base(FIRST_COMPONENT_KEY), start, end))
        return result == KERNEL_BAD_ARGUMENT;
    return result != KERNEL_BAD_CAPABILITY && result <= (long)((end - start) / PAGE_BYTES);
}

/* Nobody calls these, but only a component that serves them gets the capability. */

long serve_flat_pager_supply(uint64_t address, uint64_t end, uint64_t file, uint32_t access)
{
    (void)address, (void)end, (void)file, (void)access;
    return -ENOSYS;
}

long serve_flat_pager_protect(uint64_t start, uint64_t end, uint32_t access)
{
    return serve_flat_pager_supply(start, end, 0, access);
}

long serve_flat_pager_discard(uint64_t start, uint64_t end)
{
    return serve_flat_pager_supply(start, end, 0, 0);
}

long serve_flat_pager_move(uint64_t start, uint64_t end, uint64_t to)
{
    return serve_flat_pager_supply(start, end, to, 0);
}
