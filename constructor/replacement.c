#include "constructor/replacement.h"

#include <errno.h>

#include "constructor/lifecycle.h"
#include "constructor/programs/programs.h"

void replacement_put_by(struct component *component, const struct bound_program *program)
{
    const struct bound_program *unused = component->next_program;

    component->next_program = program_use(program);
    program_release(unused);
}

long replacement_run(struct component *component, const struct bound_program *program,
                     uint64_t deadline, uint64_t probation)
{
    if (component->trial)
        return -EBUSY;

    /* The component's hold on a program that it has yet to start passes to the trial. */
    struct trial trial = {
        .earlier =
            component->next_program ? component->next_program : program_use(component->program),
        .earlier_was_running = lifecycle_is_on_its_way(component) || component_is_built(component),
        .earlier_failed_to_start = component->instance.failed_to_start,
        .probation = probation,
    };
    component->next_program = program_use(program);
    component->trial = &trial;
    lifecycle_restart(component);
    for (long waited = 0; component->trial == &trial;) {
        /* It may have become ready just after the deadline, and then has its probation before it.
         */
        if (waited < 0 && janus_now() >= trial.passes_at)
            lifecycle_expire_trial(component, waited);
        else
            waited =
                lifecycle_await_change(component, trial.passes_at ? trial.passes_at : deadline);
    }
    program_release(trial.earlier);
    return trial.outcome;
}
