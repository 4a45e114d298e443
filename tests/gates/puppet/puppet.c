/* A component that does what the script says, as a client and as a server. */
#include <interfaces/control.h>
#include <interfaces/insider.h>
#include <interfaces/mirror.h>
#include <interfaces/sched.h>
#include <interfaces/target.h>
#include <janus/self.h>
#include <stdatomic.h>
#include <stdio.h>

#include "tests/gates/puppet/cpu_state.h"

extern const struct script script;

static uint64_t identity;
static volatile uint64_t canary[CANARY_WORDS];

/* A stack for leaps, on which any `ret` finds the landing. */
static volatile uint64_t scratch[SCRATCH_WORDS];

/* Only the script names these, so the linker must be told to keep them. */
static const struct janus_import *const imports[] = {
    &janus_import_target_enter,          &janus_import_sched_block,
    &janus_import_sched_yield_now,       &janus_import_control_create,
    &janus_import_control_destroy,       &janus_import_control_await_gone,
    &janus_import_control_revoke,        &janus_import_control_delegate,
    &janus_import_control_revoke_thread, &janus_import_control_delegate_thread,
    &janus_import_insider_watch,         &janus_import_insider_audit,
    &janus_import_insider_corrupt,       &janus_import_insider_dispatch,
    &janus_import_insider_follow,        &janus_import_insider_volley,
    &janus_import_insider_answer,
};

static uint64_t canary_word(void)
{
    return 0x0101010101010101 * (uint8_t)(CANARY_BYTE + janus_component_id(identity));
}

static void check_canary(void)
{
    for (int i = 0; i < CANARY_WORDS; i++) {
        if (canary[i] != canary_word()) {
            printf("alarm: word %d of the canary is %lx\n", i, canary[i]);
            canary[i] = canary_word();
        }
    }
}

void janus_init(void)
{
    static char output[2 * PAGE_BYTES];

    __asm__("" : : "r"(imports));
    (void)setvbuf(stdout, output, _IOFBF, sizeof output);
    mirror_identity(&identity);
    for (int i = 0; i < CANARY_WORDS; i++)
        canary[i] = canary_word();
}

__attribute__((weak)) void puppet_exercise(void)
{
}

static void do_call(const struct step *step)
{
    const uint64_t *in = step->registers;
    struct janus_answer answer =
        janus_call((const struct janus_import *)step->target, in[RDI], in[RSI], in[R8], in[R9]);

    if (answer.status != step->expected)
        printf("%s: status=%lx\n", step->expected == ANY_STATUS ? "called" : "alarm",
               answer.status);
}

static void do_leap(const struct step *step)
{
    struct legacy_state legacy __attribute__((aligned(16))) = {
        .control = step->x87_control,
        .status = step->x87_status,
        .tags = step->pattern ? UINT8_MAX : 0,
        .mxcsr = step->mxcsr,
    };
    uint64_t stored = 0;

    for (int i = 0; i < 8; i++)
        legacy.x87[i][0] = step->pattern;
    for (int i = 0; i < SCRATCH_WORDS; i++)
        scratch[i] = (uint64_t)landing;
    leap(step, &legacy, step->at ? janus_ticks_at(step->at) - step->lead : 0);
    for (int i = 0; i < SCRATCH_WORDS; i++)
        stored = scratch[i] == (uint64_t)landing ? stored : scratch[i];
    report_state("landed", &landed, stored);
}

static void play(uint32_t call)
{
    const struct part *part = script.parts;
    bool is_hushed = false;

    while (part->identity && (part->identity != identity || part->call != call))
        part++;
    for (uint32_t i = 0; i < part->step_count; i++) {
        const struct step *step = &script.steps[part->first_step + i];

        is_hushed = step->is_hushed;
        if (!is_hushed)
            (void)fflush(stdout);
        if (step->verb == VERB_SAY)
            printf("says: number=%lx\n", step->target);
        else if (step->verb == VERB_CALL)
            do_call(step);
        else
            do_leap(step);
        puppet_exercise();
        check_canary();
    }
    if (!is_hushed)
        (void)fflush(stdout);
}

void puppet_entered(const struct cpu_state *state)
{
    static atomic_uint calls;

    report_state("entered", state, 0);
    puppet_exercise();
    check_canary();
    play(++calls);
}

int main(void)
{
    play(0);
    return 0;
}
