/* The fuzzer as a flat component: it also makes calls as a Linux program, and pages itself. */
#include "role.h"

#include <interfaces/system.h>
#include <janus/self.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/abi/syscall.h"

enum {
    CODE = 0x7000000000,
    ROOTS = 4, /* it means to enter only the first two */
};

/* In place of the library OS's entry: it answers with the number's complement. */
__asm__(".globl janus_linux_entry; .hidden janus_linux_entry\n"
        "janus_linux_entry: mov %r11, %rsp; not %rax; jmp *%rcx");

void janus_init(void)
{
    /* mov rax, rdi; syscall; ret */
    static const unsigned char code[] = {0x48, 0x89, 0xf8, 0x0f, 0x05, 0xc3};

    if (system_set_aside(64) != 64 || kernel_call(SYS_FLAT_FILL, 0, CODE, CODE + PAGE_BYTES,
                                                  FLAT_READ | FLAT_WRITE | FLAT_EXECUTE) != 1)
        exit(EXIT_FAILURE);
    memcpy((void *)CODE, code, sizeof code);
}

/* The kernel's exit puts both right again. */
static void change_rights_and_base(uint64_t *dice)
{
    const uint64_t base = choose_flat_address(dice) % FLAT_END;

    if (janus_self.machine & MACHINE_USES_GATES)
        __asm__ volatile("wrpkru" : : "a"((uint32_t)roll(dice) & ~0x30), "c"(0), "d"(0));
    if (janus_self.machine & MACHINE_HAS_FSGSBASE)
        __asm__ volatile("wrgsbase %0" : : "r"(base));
}

static bool is_reflected(uint64_t *dice)
{
    const uint64_t number =
        ONE_OF(dice, SYS_FIRST + below(dice, SYS_END - SYS_FIRST), boundary(dice));
    const uint64_t slot = below(dice, 16);
    const uint64_t word = boundary(dice);

    change_rights_and_base(dice);
    return ((uint64_t(*)(uint64_t, uint64_t, uint64_t))CODE)(number, slot, word) == ~number;
}

bool role_has(uint64_t number)
{
    return number >= SYS_FLAT_FREE && number <= SYS_FLAT_LOOK;
}

static void enter(uint64_t root)
{
    const long shown =
        kernel_call(SYS_FLAT_SHARE, root, CODE, CODE + PAGE_BYTES, FLAT_SAME_ACCESS, 0, CODE);

    if (shown > 0 || shown == KERNEL_IN_USE)
        kernel_call(SYS_FLAT_ENTER, root);
}

static bool pages_itself(uint64_t *dice)
{
    const long number = SYS_FLAT_ADD_ROOT + below(dice, SYS_FLAT_LOOK + 1 - SYS_FLAT_ADD_ROOT);
    const uint64_t start = choose_flat_address(dice);
    const uint64_t end = start + below(dice, 40) * PAGE_BYTES;

    if (number == SYS_FLAT_ENTER) {
        enter(below(dice, 2));
        return true;
    }
    const long result = kernel_call(number, below(dice, ROOTS), start, end, roll(dice),
                                    below(dice, ROOTS), choose_flat_address(dice));

    if (result == KERNEL_BUSY || number < SYS_FLAT_FILL)
        return result != KERNEL_BAD_CAPABILITY;
    if (!flat_holds(janus_self.base, start, end))
        return result == KERNEL_BAD_ARGUMENT;
    return result < 0 ? result != KERNEL_BAD_CAPABILITY
                      : (result & ~FLAT_WERE_MAPPED) - 1 < (end - start) / PAGE_BYTES;
}

bool role_step(uint64_t *dice)
{
    return pages_itself(dice) && is_reflected(dice);
}
