#include "countdowns.h"

#include "lib/linux/lists.h"
#include "lib/posix/core/times.h"

enum {
    LEAST_BETWEEN_CPU_LOOKS = POSIX_MILLISECOND,
};

static bool counts_cpu_time(const struct countdown *countdown)
{
    return countdown->clock.kind == PROCESS_TIME || countdown->clock.kind == TASK_TIME;
}

static bool is_busy(const struct task *task)
{
    return task->schedule.activity == TASK_RUNNING || task->schedule.activity == TASK_READY;
}

struct task *countdown_busy_task(const struct countdown *countdown)
{
    struct task *busiest = NULL;

    if (countdown->clock.kind == TASK_TIME)
        return is_busy(countdown->clock.task) ? countdown->clock.task : NULL;
    if (countdown->clock.kind != PROCESS_TIME)
        return NULL;
    FOR_EACH (task, task, &countdown->clock.process->tasks, family.in_process) {
        if (task->schedule.activity == TASK_RUNNING)
            return task;
        busiest = is_busy(task) ? task : busiest;
    }
    return busiest;
}

/* When to look again, at a countdown that has so much left. */
static uint64_t next_look(const struct countdown *countdown, uint64_t left)
{
    if (countdown->clock.kind == PROCESS_TIME)
        left /= linux_core_count();
    if (counts_cpu_time(countdown) && left && left < LEAST_BETWEEN_CPU_LOOKS)
        left = LEAST_BETWEEN_CPU_LOOKS;
    if (countdown->clock.kind == DATE && posix_settable_date() && left > MOST_BETWEEN_DATE_LOOKS)
        left = MOST_BETWEEN_DATE_LOOKS;
    return posix_add_times(posix_now(), left);
}

static void look(struct posix_timer *timer)
{
    struct countdown *countdown = CONTAINER_OF(timer, struct countdown, look);
    const uint64_t now = clock_read(&countdown->clock);

    if (now >= countdown->due)
        countdown->expire(countdown);
    else if (counts_cpu_time(countdown) && !countdown_busy_task(countdown))
        list_append(&countdown->clock.process->clocks.resting, &countdown->in_resting);
    else
        posix_set_timer(timer, next_look(countdown, countdown->due - now));
}

void countdown_set(struct countdown *countdown, uint64_t due)
{
    uint64_t first_look = due;

    list_remove(&countdown->in_resting);
    countdown->due = due;
    if (countdown_is_orphaned(countdown)) {
        first_look = POSIX_FOREVER;
    } else if (due != POSIX_FOREVER && countdown->clock.kind != SINCE_BOOT) {
        const uint64_t now = clock_read(&countdown->clock);

        first_look = next_look(countdown, due > now ? due - now : 0);
    }
    posix_set_timer(&countdown->look, first_look);
}

void clocks_end_rest(struct process *process)
{
    while (process->clocks.resting.first) {
        struct countdown *countdown =
            CONTAINER_OF(process->clocks.resting.first, struct countdown, in_resting);

        countdown_set(countdown, countdown->due);
    }
}

void countdown_begin(struct countdown *countdown, const struct clock *clock,
                     void (*expire)(struct countdown *self))
{
    *countdown = (struct countdown){
        .look.expire = look, .clock = *clock, .due = POSIX_FOREVER, .expire = expire};
    if (clock->kind == TASK_TIME)
        list_append(&clock->task->clocks.countdowns, &countdown->in_counted);
    else if (clock->kind == PROCESS_TIME && clock->process->tasks.first)
        list_append(&clock->process->clocks.countdowns, &countdown->in_counted);
}

void countdown_end(struct countdown *countdown)
{
    countdown_set(countdown, POSIX_FOREVER);
    list_remove(&countdown->in_counted);
}

bool countdown_is_orphaned(const struct countdown *countdown)
{
    return counts_cpu_time(countdown) && !countdown->in_counted.list;
}

void countdown_orphan_all(struct list *counted)
{
    while (counted->first)
        countdown_end(CONTAINER_OF(counted->first, struct countdown, in_counted));
}
