/* Process groups and sessions. Each lasts as long as it has a member. */
#include "family.h"
#include "lib/linux/calls.h"

static void end_session(struct session *session)
{
    struct id *id = id_find(session->id);

    id->session = NULL;
    id_drop_if_unused(id);
    posix_free(session);
}

void leave_group(struct process *process)
{
    struct group *group = process->group;

    list_remove(&process->in_group);
    process->group = NULL;
    if (!group || group->processes.first)
        return;
    struct id *id = id_find(group->id);

    id->group = NULL;
    id_drop_if_unused(id);
    list_remove(&group->in_session);
    if (!group->session->groups.first)
        end_session(group->session);
    posix_free(group);
}

void join_group(struct process *process, struct group *group)
{
    if (process->group == group)
        return;
    leave_group(process);
    process->group = group;
    list_append(&group->processes, &process->in_group);
}

static long start_group(struct process *leader, struct session *session)
{
    struct group *group = posix_allocate(sizeof *group);

    if (!group)
        return -ENOMEM;
    *group = (struct group){.id = leader->posix.id, .session = session};
    id_find(group->id)->group = group;
    list_append(&session->groups, &group->in_session);
    join_group(leader, group);
    return 0;
}

long start_session(struct process *leader)
{
    struct id *id = id_find(leader->posix.id);

    if (id->group || id->session)
        return -EPERM;
    struct session *session = posix_allocate(sizeof *session);

    if (!session || start_group(leader, session) < 0) {
        posix_free(session);
        return -ENOMEM;
    }
    id->session = session;
    session->id = leader->posix.id;
    leader->has_left_terminal = false;
    return session->id;
}

static long set_group(pid_t number, pid_t group_number)
{
    const struct process *self = current_process();
    struct session *session = self->group->session;
    struct process *process = process_named(number);

    if (group_number < 0 || (number < 0 && !group_number))
        return -EINVAL;
    if (!process)
        return -ESRCH;
    if (number && number != process->posix.id)
        return -EINVAL;
    if (process != self && process->parent != self)
        return -ESRCH;
    if (process->group->session != session)
        return -EPERM;
    if (process != self && process->has_executed)
        return -EACCES;
    if (process->posix.id == session->id)
        return -EPERM;
    const pid_t wanted = group_number ? group_number : process->posix.id;
    struct group *group = process_find_group(wanted);

    if (!group && wanted == process->posix.id)
        return start_group(process, session);
    if (!group || group->session != session)
        return -EPERM;
    join_group(process, group);
    return 0;
}

static bool is_tie(const struct process *member, const struct process *parent)
{
    return parent && parent->group != member->group &&
           parent->group->session == member->group->session;
}

bool process_group_is_orphaned(const struct group *group)
{
    FOR_EACH (process, each, &group->processes, in_group)
        if (!is_zombie(each) && !each->is_adopted_by_first && is_tie(each, each->parent))
            return false;
    return true;
}

static bool has_stopped_member(const struct group *group)
{
    FOR_EACH (process, each, &group->processes, in_group)
        if (each->signals.is_stopped && !each->is_ending)
            return true;
    return false;
}

void hang_up_if_orphaned(const struct process *member, const struct process *former_parent)
{
    struct group *group = member->group;

    if (is_tie(member, former_parent) && process_group_is_orphaned(group) &&
        has_stopped_member(group)) {
        signals_send_to_group(group, SIGHUP);
        signals_send_to_group(group, SIGCONT);
    }
}

static long group_of(const struct process *process)
{
    return process ? process->group->id : -ESRCH;
}

static long session_of(const struct process *process)
{
    return process ? process->group->session->id : -ESRCH;
}

POSIX_CALL(setsid, start_session(current_process()));
POSIX_CALL(setpgid, set_group((pid_t)a, (pid_t)b));
POSIX_CALL(getpgid, group_of(process_named((pid_t)a)));
POSIX_CALL(getpgrp, group_of(current_process()));
POSIX_CALL(getsid, session_of(process_named((pid_t)a)));
