/* What processes have used. The library OS's time counts as the program's own. */
#include <sys/times.h>

#include "family.h"
#include "lib/linux/calls.h"
#include "lib/linux/memory.h"
#include "lib/posix/core/times.h"

enum {
    CLOCK_TICK = POSIX_SECOND / CLOCK_TICKS_PER_SECOND,
};

uint64_t process_cpu_time(const struct process *process)
{
    uint64_t time = process->ended_cpu_time;

    FOR_EACH (task, each, &process->tasks, family.in_process)
        time += task_cpu_time(each);
    return time;
}

static void add(struct tally *sum, struct tally part)
{
    sum->faults += part.faults;
    sum->sleeps += part.sleeps;
    sum->preemptions += part.preemptions;
    if (part.most_resident > sum->most_resident)
        sum->most_resident = part.most_resident;
}

static struct tally of_task(const struct task *task)
{
    return (struct tally){.sleeps = task->schedule.sleeps,
                          .preemptions = task->schedule.preemptions};
}

static struct tally of_space(struct space *space)
{
    const struct space_usage usage = space ? space_usage(space) : (struct space_usage){0};

    return (struct tally){.faults = usage.faults, .most_resident = usage.most_resident};
}

static struct tally of_process(const struct process *process)
{
    struct tally sum = process->ended_tally;

    add(&sum, of_space(process->space));
    FOR_EACH (task, each, &process->tasks, family.in_process)
        add(&sum, of_task(each));
    return sum;
}

void tally_task(const struct task *task)
{
    task->process->ended_cpu_time += task_cpu_time(task);
    add(&task->process->ended_tally, of_task(task));
}

/* A space that vfork has lent is the parent's. */
void tally_space(void)
{
    if (!current_task()->family.vfork_parent)
        add(&current_process()->ended_tally, of_space(current_process()->space));
}

void tally_child(struct process *parent, const struct process *zombie)
{
    parent->children_cpu_time += zombie->ended_cpu_time + zombie->children_cpu_time;
    add(&parent->children_tally, zombie->ended_tally);
    add(&parent->children_tally, zombie->children_tally);
}

static long give(uint64_t time, struct tally tally, struct rusage *callers)
{
    const struct rusage usage = {
        .ru_utime = {(time_t)(time / POSIX_SECOND),
                     (long)(time % POSIX_SECOND / POSIX_MICROSECOND)},
        .ru_maxrss = (long)(tally.most_resident >> 10),
        .ru_minflt = (long)tally.faults,
        .ru_nvcsw = (long)tally.sleeps,
        .ru_nivcsw = (long)tally.preemptions,
    };

    return posix_copy_out(callers, &usage, offsetof(struct rusage, __reserved));
}

long give_usage(const struct process *process, struct rusage *callers)
{
    if (!callers)
        return 0;
    struct tally tally = of_process(process);

    add(&tally, process->children_tally);
    return give(process_cpu_time(process) + process->children_cpu_time, tally, callers);
}

static long give_usage_of(int who, struct rusage *callers)
{
    struct process *self = current_process();
    struct tally tally = of_space(self->space);

    switch (who) {
    case RUSAGE_SELF:
        return give(process_cpu_time(self), of_process(self), callers);
    case RUSAGE_CHILDREN:
        return give(self->children_cpu_time, self->children_tally, callers);
    case RUSAGE_THREAD:
        add(&tally, of_task(current_task()));
        return give(task_cpu_time(current_task()), tally, callers);
    default:
        return -EINVAL;
    }
}

static long give_times(struct tms *callers)
{
    const struct process *self = current_process();
    const struct tms ticks = {.tms_utime = (clock_t)(process_cpu_time(self) / CLOCK_TICK),
                              .tms_cutime = (clock_t)(self->children_cpu_time / CLOCK_TICK)};

    return callers && posix_copy_out(callers, &ticks, sizeof ticks) < 0
               ? -EFAULT
               : (long)(posix_now() / CLOCK_TICK);
}

POSIX_CALL(getrusage, give_usage_of((int)a, (struct rusage *)b));
POSIX_CALL(times, give_times((struct tms *)a));
