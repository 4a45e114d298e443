/* Tasks, processes, groups and sessions take their ids from one set. */
#pragma once

#include "lib/linux/process.h"
#include "lib/posix/inet/table.h"

/* It is in use while any of the four has it. */
struct id {
    struct table_node node; /* whose hash is the number */
    struct task *task;
    struct process *process;
    struct group *group;
    struct session *session;
};

/* The next free one, or NULL without memory. */
struct id *id_take(void);
/* NULL unless it is in use. */
struct id *id_find(pid_t number);
/* After one of its four has been cleared. */
void id_drop_if_unused(struct id *id);

static inline pid_t id_number(const struct id *id)
{
    return (pid_t)id->node.hash;
}
