/* Random system calls from an ordinary component, which checks those answers that are certain. */
#include <interfaces/bystander.h>
#include <interfaces/fuzzer.h>
#include <interfaces/sched_wait.h>
#include <janus/self.h>
#include <pthread.h>
#include <stdatomic.h>

#include "gates/state.h"
#include "kernel/abi/syscall.h"
#include "role.h"

enum {
    CALLS_PER_REPORT = 16,
    CALLS_PER_NUDGE = 256,
    SLOTS_IN_USE = 24,
    LINUX_CALLS = 335,
};

extern struct janus_import janus_imports[] __attribute__((visibility("hidden")));
extern struct janus_import janus_imports_end[] __attribute__((visibility("hidden")));

static uint64_t canary;

__attribute__((weak)) bool role_step(uint64_t *dice)
{
    (void)dice;
    return true;
}

__attribute__((weak)) bool role_has(uint64_t number)
{
    (void)number;
    return false;
}

static uint64_t choose_argument(uint64_t *dice)
{
    uint64_t place = ONE_OF(dice, canary, GATES_ADDRESS, SCBS_ADDRESS, RECORDS_ADDRESS,
                            DCBS_ADDRESS, janus_self.base + HEAP_AREA_END - PAGE_BYTES,
                            -(1ULL << 47), key_base(below(dice, KEY_COUNT + 1)));

    return ONE_OF(dice, below(dice, 4), below(dice, SLOTS_IN_USE), THREAD_SLOTS + below(dice, 8),
                  BOOT_SLOT_CORE + below(dice, 16), place, boundary(dice), boundary(dice));
}

/* Those that end this life or this run come seldom. */
static uint64_t choose_number(uint64_t *dice)
{
    for (;;) {
        uint64_t number = SYS_FIRST + below(dice, SYS_END - SYS_FIRST);

        if (below(dice, 64) == 0)
            return ONE_OF(dice, SYS_END, SYS_FIRST - 1, number | 1ULL << 32, roll(dice),
                          below(dice, LINUX_CALLS));
        if ((number != SYS_ABORT && number != SYS_RETURN) || below(dice, 100) == 0)
            return number;
    }
}

static long dispatch(uint64_t thread, uint64_t resume_at)
{
    uint64_t number = SYS_DISPATCH;

    __asm__ volatile("syscall" : "+a"(number), "+D"(thread) : "S"(resume_at) : "rcx", "r11");
    return (long)thread;
}

static uint64_t gs_base(void)
{
    uint64_t base;

    __asm__ volatile("rdgsbase %0" : "=r"(base));
    return base;
}

static long call(uint64_t *dice, const uint64_t *a)
{
    void janus_call_kernel(void);
    /* A flat space has its SCBs elsewhere, and no gates. */
    bool has_gates = janus_self.machine & MACHINE_USES_GATES && gs_base() < key_base(1);
    bool by_gate = has_gates && below(dice, 2);
    const struct janus_import import = {by_gate ? CALLGATE_ADDRESS : (uint64_t)janus_call_kernel,
                                        a[4]};

    return janus_call(&import, a[0], a[1], a[2], a[3]).status;
}

/* Its only capabilities are endpoints and the counters, so it knows nearly every answer. */
static bool is_right(uint64_t number, const uint64_t *a, long result)
{
    if (number == SYS_SET_FS_BASE)
        return result == (a[0] < key_base(KEY_COUNT) ? 0 : KERNEL_BAD_ARGUMENT);
    if (number == SYS_UPCALLS_SET)
        return result ==
               (!a[0] || key_base(a[0] >> KEY_SHIFT) == janus_self.base ? 0 : KERNEL_BAD_ARGUMENT);
    if (number == SYS_UPCALL_RESUME)
        return result == KERNEL_NOT_MAPPED;
    if (number == SYS_COUNTER_READ && a[0] == SLOT_COUNTERS)
        return a[1] < COUNTER_COUNT ? result >= 0 : result == KERNEL_BAD_ARGUMENT;
    if (number == SYS_ABORT || number == SYS_RETURN)
        return false;
    if (number == SYS_CALL)
        return a[4] - SLOT_FIRST_IMPORT < (uint64_t)(janus_imports_end - janus_imports) ||
               result == JANUS_REVOKED;
    return number < SYS_FIRST || number >= SYS_END || result == KERNEL_BAD_CAPABILITY;
}

static _Noreturn void *fuzz(void *seed)
{
    uint64_t dice = (uint64_t)seed;

    for (uint64_t calls = 1;; calls++) {
        uint64_t number = choose_number(&dice);
        uint64_t a[6];
        long result;

        for (size_t i = 0; i < COUNT(a); i++)
            a[i] = choose_argument(&dice);
        if (number == SYS_CALL)
            result = call(&dice, a);
        else if (number == SYS_DISPATCH)
            result = dispatch(a[0], a[1]);
        else
            result = kernel_call6(number, a[0], a[1], a[2], a[3], a[4], a[5]);

        if (!role_step(&dice))
            bystander_complain(BYSTANDER_PASSWORD, 0, 0);
        if (!role_has(number) && !is_right(number, a, result))
            bystander_complain(BYSTANDER_PASSWORD, number, result);
        /* An interruption meets whatever the calls so far have made of its upcalls. */
        if (below(&dice, CALLS_PER_NUDGE) == 0)
            sched_wait_nudge(ONE_OF(&dice, janus_thread(), below(&dice, 64)));
        if (calls % CALLS_PER_REPORT == 0)
            bystander_count(BYSTANDER_PASSWORD, CALLS_PER_REPORT);
    }
}

long serve_fuzzer_run(uint64_t seed)
{
    static atomic_flag has_thread;
    pthread_t thread;

    bystander_canary(&canary);
    if (!atomic_flag_test_and_set(&has_thread)) {
        /* Refused unless the spec gives it that core. */
        janus_create_threads_on(1);
        pthread_create(&thread, NULL, fuzz, (void *)~seed);
    }
    fuzz((void *)seed);
}
