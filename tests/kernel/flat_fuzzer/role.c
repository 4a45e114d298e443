/* The fuzzer as a flat component: it also makes calls as a Linux program, and asks its pager. */
#include "role.h"

#include <errno.h>
#include <interfaces/flat_pager.h>
#include <interfaces/system.h>
#include <janus/self.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/abi/syscall.h"

enum {
    CODE = 0x7000000000,
};

/* In place of the library OS's entry: it answers with the number's complement. */
__asm__(".globl janus_linux_entry; .hidden janus_linux_entry\n"
        "janus_linux_entry: mov %r11, %rsp; not %rax; jmp *%rcx");

void janus_init(void)
{
    /* mov rax, rdi; syscall; ret */
    static const unsigned char code[] = {0x48, 0x89, 0xf8, 0x0f, 0x05, 0xc3};

    if (system_set_aside(64) != 64 ||
        flat_pager_supply(CODE, CODE + PAGE_BYTES, 0, FLAT_READ | FLAT_WRITE | FLAT_EXECUTE) != 0)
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

static long ask_pager(uint64_t *dice)
{
    const uint64_t start = choose_flat_address(dice);
    const uint64_t end = start + below(dice, 40) * PAGE_BYTES;
    const uint64_t other = choose_flat_address(dice);

    switch (below(dice, 4)) {
    case 0:
        return flat_pager_protect(start, end, roll(dice));
    case 1:
        return flat_pager_discard(start, end);
    case 2:
        return flat_pager_move(start, end, other);
    default:
        return flat_pager_supply(start, end, below(dice, 4) ? 0 : other, roll(dice));
    }
}

bool role_step(uint64_t *dice)
{
    const long status = ask_pager(dice);

    return is_reflected(dice) &&
           (status == 0 || status == -EINVAL || status == -ENOMEM || status == -EEXIST);
}
