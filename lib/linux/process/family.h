/* What the files of this folder share about a process's life. */
#pragma once

#include "ids.h"
#include "lib/linux/lists.h"
#include "lib/linux/task.h"

enum {
    USUAL_TIMER_SLACK = 50000,
};

static inline bool is_zombie(const struct process *process)
{
    return !process->tasks.first;
}

static inline struct task *first_task_of(const struct process *process)
{
    return MEMBER_AT(task, process->tasks.first, family.in_process);
}

/* As many calls take it: 0 is the running process, and any task's id stands for its process. */
static inline struct process *process_named(pid_t number)
{
    const struct id *id = id_find(number ? number : current_process()->posix.id);

    return !id ? NULL : id->task ? id->task->process : id->process;
}

/* members.c. A task gets the id, and a new process gets it too. */
void add_task(struct process *process, struct task *task, struct id *id);
void add_process(struct process *process, struct id *id);
void remove_task(struct task *task);
/* For a zombie. */
void remove_process(struct process *process);

/* clone.c. The running task no longer needs the space of a parent that waits in vfork. */
void release_vfork_parent(void);

/* end.c. For execve: ends the running task's siblings, releases its futexes, and gives it its
 * process's id. */
void end_siblings(void);

/* groups.c */
long start_session(struct process *leader);
void join_group(struct process *process, struct group *group);
void leave_group(struct process *process);
/* A tie between these two is gone. If that leaves stopped processes orphaned, they get SIGHUP. */
void hang_up_if_orphaned(const struct process *member, const struct process *former_parent);

/* wait.c. Tells a zombie's parent of it, or removes it if that wants none. */
void report_end(struct process *zombie);

/* handles.c. A description with one reference, or NULL; it is of no process yet. */
struct description *handle_create(int flags);
void handle_attach(struct description *handle, struct process *process);
/* When it has become a zombie, and when it is removed. */
void handles_notify(struct process *process);
void handles_detach(struct process *process);

/* limits.c */
void set_first_limits(struct process *process);

/* usage.c. These keep what the task has used, and what the running process's space has seen. */
void tally_task(const struct task *task);
void tally_space(void);
void tally_child(struct process *parent, const struct process *zombie);
/* With its children's. `callers` may be NULL. */
long give_usage(const struct process *process, struct rusage *callers);
