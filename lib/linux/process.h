/* Processes, their groups and sessions. lib/linux/process keeps them. */
#pragma once

#include <sys/resource.h>

#include "clocks.h"
#include "lib/posix/core/process.h"
#include "signals.h"

struct task;
struct terminal;

enum {
    TASK_NAME_BYTES = 16,
};

struct session {
    pid_t id;
    struct list groups;
    struct terminal *terminal; /* its controlling one, or NULL; lib/linux/terminals keeps this */
    pid_t last_foreground;     /* when that hung up, or 0; and this */
};

struct group {
    pid_t id;
    struct session *session;
    struct list_node in_session;
    struct list processes;
};

struct process {
    struct posix_process posix; /* with its id, and the ids of its user and groups */
    struct list_node in_instance, in_group, in_parent;
    struct process *parent; /* NULL for the first */
    struct list children;
    struct group *group;
    struct list tasks;   /* empty for a zombie */
    struct space *space; /* NULL for a zombie */
    bool is_ending;      /* its tasks must call process_end_task, and not go back to the program */
    int status;          /* as wait gives it, once it is ending */
    bool has_left_terminal; /* by TIOCNOTTY; fork copies it, and setsid clears it */
    struct inode *program;  /* with a reference */
    uint64_t arguments_start, arguments_end, environment_start, environment_end;
    char name[TASK_NAME_BYTES]; /* of its first task */
    struct rlimit limits[RLIMIT_NLIMITS];
    uint64_t started_at;     /* by posix_now */
    uint64_t ended_cpu_time; /* of the tasks that it no longer has */
    uint64_t children_cpu_time;
    struct process_signals signals;
    struct process_clocks clocks;
};

struct task_family {
    struct list_node in_process;
    char name[TASK_NAME_BYTES];
};

/* In the order of their starts, with zombies. */
extern struct list linux_processes;

/* NULL if there is none. */
struct process *process_find(pid_t id);
struct task *process_find_task(pid_t id);
struct group *process_find_group(pid_t id);

/* No member has a parent in another group of its session. */
bool process_group_is_orphaned(const struct group *group);

uint64_t process_cpu_time(const struct process *process);

/* Starts the spec's command. For the library OS's start. */
void process_start_first(void);

/* Marks it as ending, unless it is already, and alerts all its tasks. `status` is as for wait. */
void process_end(struct process *process, int status);

/* Whether the task has to end: with its process, or because a sibling has called execve. */
bool process_dooms(const struct task *task);

/* For the running task. The last one takes its process with it. */
_Noreturn void process_end_task(void);

/* For wait and SIGCHLD: all its tasks have stopped for that signal, or with SIGCONT go on again. */
void process_report_change(struct process *process, int signal);
