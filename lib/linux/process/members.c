/* The instance's processes and their tasks, as they come and go. */
#include "family.h"

struct list linux_processes;

/* A process counts as one, and so does each of its tasks that has another id. */
static uint32_t task_count;

uint32_t process_count_tasks(void)
{
    return task_count;
}

void add_process(struct process *process, struct id *id)
{
    id->process = process;
    process->posix.id = id_number(id);
    process->started_at = posix_now();
    list_append(&linux_processes, &process->in_instance);
    task_count++;
}

void add_task(struct process *process, struct task *task, struct id *id)
{
    id->task = task;
    task->id = id_number(id);
    task->process = process;
    task->space = process->space;
    list_append(&process->tasks, &task->family.in_process);
    process->task_count++;
    task_count += !id->process;
}

void remove_task(struct task *task)
{
    struct id *id = id_find(task->id);

    list_remove(&task->family.in_process);
    task->process->task_count--;
    task_count -= !id->process;
    id->task = NULL;
    id_drop_if_unused(id);
}

void remove_process(struct process *process)
{
    struct id *id = id_find(process->posix.id);

    handles_detach(process);
    leave_group(process);
    list_remove(&process->in_instance);
    list_remove(&process->in_parent);
    list_remove(&process->in_changed);
    task_count--;
    id->process = NULL;
    id_drop_if_unused(id);
    posix_free(process);
}
