/*
 * In each round main does one thing, and starts it one instruction earlier than in the last. A more
 * urgent thread wakes at a fixed time and sends main a signal. The guest's clock must count
 * instructions.
 */
#define _GNU_SOURCE
#include <interfaces/dirty.h>
#include <interfaces/sched.h>
#include <janus.h>
#include <janus/self.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "gates/state.h"
#include "tests/lib/libc/check.h"

enum {
    ROUND = 200000, /* nanoseconds, and so instructions */
    SLACK = 100,    /* with no lead, the timer strikes before the spin is over */
    INVALID_INSTRUCTION_BYTES = 2,
};

void spin_until(uint64_t ticks);
long cross(uint64_t path, uint64_t slot, uint64_t argument);
bool fault(void);
void janus_call_kernel(void);
extern const char landing[] __attribute__((visibility("hidden")));

static pthread_t main_thread;
static uint32_t main_id, striker_id, helper_id;
static uint64_t path;
static _Atomic uint64_t strike_at = JANUS_FOREVER, start_at;
static atomic_int sent, handled;
static atomic_bool is_done, struck_too_late;
static _Thread_local int own_word;

static void check_state(const ucontext_t *context)
{
    const greg_t *state = context->uc_mcontext.gregs;
    const int cleared[] = {REG_RAX, REG_RBX, REG_RDX, REG_RBP, REG_RSI, REG_R8,
                           REG_R9,  REG_R10, REG_R12, REG_R13, REG_R14, REG_R15};

    CHECK((uint64_t)state[REG_RIP] - janus_self.base < HEAP_AREA);
    for (int i = 0; i <= REG_RIP; i++)
        CHECK((uint64_t)state[i] != DIRTY_SECRET);
    CHECK(context->uc_mcontext.fpregs->_xmm[7].element[0] != (uint32_t)DIRTY_SECRET);
    for (size_t i = 0; state[REG_RIP] == (greg_t)landing && i < sizeof cleared / sizeof(int); i++)
        CHECK(state[cleared[i]] == 0);
}

static void handle(int number, siginfo_t *information, void *context)
{
    struct sigaction action;

    (void)information;
    CHECK(own_word == 1);
    if (number == SIGILL)
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += INVALID_INSTRUCTION_BYTES;
    if (number != SIGUSR1)
        return;
    check_state(context);
    /* It takes the lock of all signals, and a wake that was not meant for it. */
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0);
    sched_block(0);
    __asm__ volatile("vzeroall; fninit");
    handled++;
}

static void *strike(void *unused)
{
    striker_id = janus_thread();
    for (;;) {
        if (sched_block(strike_at) != -ETIMEDOUT)
            continue;
        strike_at = JANUS_FOREVER;
        struck_too_late = is_done;
        CHECK(pthread_kill(main_thread, SIGUSR1) == 0);
        sent++;
    }
    return unused;
}

/* Its block switches to main, which the dispatch gate then returns from the scheduler. */
static void *help(void *unused)
{
    helper_id = janus_thread();
    for (;;) {
        sched_block(JANUS_FOREVER);
        sched_wake(main_id);
        spin_until(start_at);
    }
    return unused;
}

static void call(void)
{
    CHECK(cross(path, janus_import_dirty_enter.slot, 0) >= DIRTY_STATUS);
}

static void refused_call(void)
{
    CHECK(cross(path, GATE_SLOTS, 0) == JANUS_REVOKED);
}

/* The server must not find the thread pointer that a handler has used. */
static void guarded_call(void)
{
    CHECK(dirty_enter() == DIRTY_STATUS && own_word == 1);
}

static void answer(void)
{
    /* The last round's handler has left a wake. */
    sched_block(0);
    sched_wake(helper_id);
    CHECK(cross(path, janus_import_sched_block.slot, JANUS_FOREVER) == 0);
}

static void handled_fault(void)
{
    CHECK(fault());
}

static void raised_signal(void)
{
    CHECK(raise(SIGUSR2) == 0);
}

/* A wake that has come must end the next block, though a handler blocks in between. */
static void block_after_wake(void)
{
    sched_wake(main_id);
    CHECK(sched_block(janus_now() + ROUND) == 0);
}

static void sweep(const char *name, void (*action)(void))
{
    int rounds = 0;

    for (struck_too_late = false; !struck_too_late; rounds++) {
        uint64_t time = (janus_now() / ROUND + 2) * ROUND;
        int before = sent;

        is_done = false;
        start_at = janus_ticks_at(time) + SLACK - rounds;
        strike_at = time;
        sched_wake(striker_id);
        while (sched_block(time - ROUND / 10) != -ETIMEDOUT)
            continue;
        if (action != answer)
            spin_until(start_at);
        action();
        is_done = true;
        while (sent == before)
            continue;
        /* With no call in between that could make up for a lost one. */
        CHECK(handled == sent);
    }
    printf("%s: %d rounds\n", name, rounds);
}

#define SWEEP(action) sweep(#action, action)

int main(void)
{
    const struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
    pthread_t thread;

    own_word = 1;
    main_thread = pthread_self();
    main_id = janus_thread();
    path = janus_self.machine & MACHINE_USES_GATES ? CALLGATE_ADDRESS : (uint64_t)janus_call_kernel;
    CHECK(!sigaction(SIGUSR1, &action, NULL) && !sigaction(SIGUSR2, &action, NULL) &&
          !sigaction(SIGILL, &action, NULL));
    CHECK(pthread_create(&thread, NULL, strike, NULL) == 0);
    CHECK(sched_set_priority(main_id, SCHED_LOWEST_PRIORITY) == 0);
    CHECK(pthread_create(&thread, NULL, help, NULL) == 0);
    while (!helper_id)
        sched_yield_now();

    SWEEP(call);
    SWEEP(refused_call);
    SWEEP(guarded_call);
    SWEEP(answer);
    SWEEP(handled_fault);
    SWEEP(raised_signal);
    SWEEP(block_after_wake);
    return 0;
}
