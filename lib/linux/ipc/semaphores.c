/* System V's semaphores. */
#include <sys/param.h>
#include <sys/sem.h>

#include "lib/linux/calls.h"
#include "lib/linux/ipc.h"
#include "lib/posix/core/times.h"
#include "objects.h"
#include "waiters.h"

/* Linux's defaults. */
enum {
    MAX_SETS = 32000,
    MAX_SET_SIZE = 32000,
    MAX_OPERATIONS = 500,
    MAX_VALUE = 32767,
};

enum {
    FEW_OPERATIONS = 16,
    MUST_WAIT = 1,
};

struct set {
    struct object object;
    time_t operated;
    struct list requests, undos;
    uint32_t size;
    struct semaphore {
        int value;
        pid_t last_user;
    } semaphores[];
};

/* What one process's end will add to a set. */
struct undo {
    struct list_node in_set, in_process;
    struct set *set;
    int16_t adjustments[];
};

struct request {
    struct waiter waiter;
    struct sembuf *operations;
    const struct sembuf *blocked;
    uint32_t count;
    pid_t process;
    struct undo *undo; /* if an operation needs one */
    bool alters;
};

static struct objects sets;

static struct set *set_of(struct object *object)
{
    return (struct set *)object;
}

static long get(key_t key, unsigned size, int flags)
{
    struct object *found;
    const long status = size > MAX_SET_SIZE ? -EINVAL : ipc_find_key(&sets, key, flags, &found);

    if (status < 0)
        return status;
    if (found ? size > set_of(found)->size : !size)
        return -EINVAL;
    if (found)
        return ipc_may(found, flags & 0777) < 0 ? -EACCES : ipc_id(found);
    if (sets.count == MAX_SETS)
        return -ENOSPC;
    if (!(found = ipc_add(&sets, key, flags, sizeof(struct set) + size * sizeof(struct semaphore))))
        return -ENOMEM;
    set_of(found)->size = size;
    return ipc_id(found);
}

static void apply(struct set *set, const struct request *request, const struct sembuf *operation,
                  int sign)
{
    set->semaphores[operation->sem_num].value += sign * operation->sem_op;
    if (operation->sem_flg & SEM_UNDO)
        request->undo->adjustments[operation->sem_num] -= sign * operation->sem_op;
}

static long check(const struct set *set, const struct request *request,
                  const struct sembuf *operation)
{
    const int value = set->semaphores[operation->sem_num].value + operation->sem_op;

    if (operation->sem_op ? value < 0 : value != 0)
        return operation->sem_flg & IPC_NOWAIT ? -EAGAIN : MUST_WAIT;
    const int adjustment = operation->sem_flg & SEM_UNDO
                               ? request->undo->adjustments[operation->sem_num] - operation->sem_op
                               : 0;

    return value > MAX_VALUE || adjustment != (int16_t)adjustment ? -ERANGE : 0;
}

/* All of its operations, or none. */
static long try(struct set *set, struct request *request)
{
    const struct sembuf *first = request->operations, *end = first + request->count;

    for (const struct sembuf *each = first; each < end; each++) {
        const long status = check(set, request, each);

        if (status != 0) {
            for (request->blocked = each; each > first;)
                apply(set, request, --each, -1);
            return status;
        }
        apply(set, request, each, 1);
    }
    for (const struct sembuf *each = first; each < end; each++)
        set->semaphores[each->sem_num].last_user = request->process;
    set->operated = ipc_seconds();
    return 0;
}

/* Those that only wait for zeros see each change, before a request that would alter it again. */
static bool serve(struct set *set, bool those_that_alter)
{
    FOR_EACH (request, each, &set->requests, waiter.node) {
        const long status = each->alters == those_that_alter ? try(set, each) : MUST_WAIT;

        if (status != MUST_WAIT)
            finish(&each->waiter, status);
        if (status == 0 && each->alters)
            return true;
    }
    return false;
}

static void after_change(struct set *set)
{
    do
        serve(set, false);
    while (serve(set, true));
}

static struct undo *undo_for(struct set *set)
{
    struct list *undos = &current_process()->semaphore_undos;

    FOR_EACH (undo, each, undos, in_process) {
        if (each->set == set)
            return each;
    }
    struct undo *undo = posix_allocate(sizeof *undo + set->size * sizeof *undo->adjustments);

    if (undo) {
        undo->set = set;
        list_append(&set->undos, &undo->in_set);
        list_append(undos, &undo->in_process);
    }
    return undo;
}

static void free_undo(struct undo *undo)
{
    list_remove(&undo->in_set);
    list_remove(&undo->in_process);
    posix_free(undo);
}

void ipc_end_process(struct process *process)
{
    FOR_EACH (undo, each, &process->semaphore_undos, in_process) {
        struct set *set = each->set;

        for (uint32_t i = 0; i < set->size; i++) {
            const int value = set->semaphores[i].value + each->adjustments[i];

            if (each->adjustments[i])
                set->semaphores[i] =
                    (struct semaphore){MIN(MAX(value, 0), MAX_VALUE), process->posix.id};
        }
        free_undo(each);
        after_change(set);
    }
}

static long submit(struct set *set, struct request *request, uint64_t deadline)
{
    bool needs_undo = false;

    for (uint32_t i = 0; i < request->count; i++) {
        if (request->operations[i].sem_num >= set->size)
            return -EFBIG;
        request->alters |= request->operations[i].sem_op != 0;
        needs_undo |= request->operations[i].sem_flg & SEM_UNDO;
    }
    if (ipc_may(&set->object, request->alters ? TO_WRITE : TO_READ) < 0)
        return -EACCES;
    if (needs_undo && !(request->undo = undo_for(set)))
        return -ENOMEM;
    long status = try(set, request);

    if (status == MUST_WAIT)
        status = wait_in(&set->requests, &request->waiter, NULL, deadline);
    else if (status == 0 && request->alters)
        after_change(set);
    return status == -ETIMEDOUT ? -EAGAIN : status;
}

static long operate(int id, const struct sembuf *callers, unsigned count, const void *timeout)
{
    struct set *set = set_of(ipc_find(&sets, id));
    struct sembuf few[FEW_OPERATIONS];
    struct timespec span = {0};

    if (timeout && posix_copy_in(&span, timeout, sizeof span) < 0)
        return -EFAULT;
    if (count > MAX_OPERATIONS)
        return -E2BIG;
    if (!count || !posix_is_valid_time(&span))
        return -EINVAL;
    struct request request = {
        .operations = count <= FEW_OPERATIONS ? few : posix_allocate(count * sizeof *few),
        .count = count,
        .process = posix_current()->id};
    long status = request.operations
                      ? posix_copy_in(request.operations, callers, count * sizeof *few)
                      : -ENOMEM;

    if (status == 0)
        status =
            set ? submit(set, &request,
                         posix_deadline_after(timeout ? posix_nanoseconds(&span) : POSIX_FOREVER))
                : -EINVAL;
    if (request.operations != few)
        posix_free(request.operations);
    return status;
}

static void set_value(struct set *set, uint32_t number, int value)
{
    set->semaphores[number] = (struct semaphore){value, posix_current()->id};
    set->object.changed = ipc_seconds();
    FOR_EACH (undo, each, &set->undos, in_set)
        each->adjustments[number] = 0;
}

static long set_all(struct set *set, const uint16_t *values)
{
    for (uint32_t i = 0; i < set->size; i++) {
        if (values[i] > MAX_VALUE)
            return -ERANGE;
    }
    for (uint32_t i = 0; i < set->size; i++)
        set_value(set, i, values[i]);
    after_change(set);
    return 0;
}

static long control_all(struct set *set, int command, void *callers)
{
    const size_t bytes = set->size * sizeof(uint16_t);
    uint16_t *values = posix_allocate(bytes);

    if (!values)
        return -ENOMEM;
    for (uint32_t i = 0; i < set->size; i++)
        values[i] = set->semaphores[i].value;
    const long status = command == GETALL ? posix_copy_out(callers, values, bytes)
                        : posix_copy_in(values, callers, bytes) < 0 ? -EFAULT
                                                                    : set_all(set, values);

    posix_free(values);
    return status;
}

static long control_one(struct set *set, uint32_t number, int command, int value)
{
    long waiting = 0;

    if (number >= set->size)
        return -EINVAL;
    if (command == GETVAL || command == GETPID)
        return command == GETVAL ? set->semaphores[number].value
                                 : set->semaphores[number].last_user;
    if (command == SETVAL) {
        set_value(set, number, value);
        after_change(set);
        return 0;
    }
    FOR_EACH (request, each, &set->requests, waiter.node)
        waiting +=
            each->blocked->sem_num == number && !each->blocked->sem_op == (command == GETZCNT);
    return waiting;
}

static long describe(int number, int command, void *callers)
{
    struct object *found;
    const long result = ipc_find_to_describe(&sets, number, command, SEM_STAT, &found);

    if (result < 0)
        return result;
    const struct semid_ds facts = {.sem_perm = found->permissions,
                                   .sem_otime = set_of(found)->operated,
                                   .sem_ctime = found->changed,
                                   .sem_nsems = set_of(found)->size};

    return posix_copy_out(callers, &facts, sizeof facts) < 0 ? -EFAULT : result;
}

static long describe_all(int command, void *callers)
{
    struct seminfo facts = {.semmni = MAX_SETS,
                            .semmns = MAX_SETS * MAX_SET_SIZE,
                            .semmsl = MAX_SET_SIZE,
                            .semopm = MAX_OPERATIONS,
                            .semvmx = MAX_VALUE,
                            .semaem = MAX_VALUE};

    /* These two then tell what is in use. */
    if (command == SEM_INFO) {
        facts.semusz = (int)sets.count;
        facts.semaem = 0;
        FOR_EACH_OBJECT (each, &sets)
            facts.semaem += (int)set_of(each)->size;
    }
    return posix_copy_out(callers, &facts, sizeof facts) < 0 ? -EFAULT : ipc_highest_index(&sets);
}

static long remove_set(struct set *set)
{
    finish_all(&set->requests, -EIDRM);
    FOR_EACH (undo, each, &set->undos, in_set)
        free_undo(each);
    ipc_free(&sets, &set->object);
    return 0;
}

static long control(int id, int number, int command, long argument)
{
    struct set *set = set_of(ipc_find(&sets, id));
    void *callers = (void *)argument;
    struct semid_ds wanted;

    if (id < 0)
        return -EINVAL;
    if (command == IPC_INFO || command == SEM_INFO)
        return describe_all(command, callers);
    if (command == IPC_STAT || command == SEM_STAT || command == SEM_STAT_ANY)
        return describe(id, command, callers);
    if (command == IPC_SET && posix_copy_in(&wanted, callers, sizeof wanted) < 0)
        return -EFAULT;
    if (command == SETVAL && (unsigned)argument > MAX_VALUE)
        return -ERANGE;
    if (set && (command == IPC_SET || command == IPC_RMID))
        return ipc_may_control(&set->object) < 0 ? -EPERM
               : command == IPC_SET              ? ipc_change(&set->object, &wanted.sem_perm)
                                                 : remove_set(set);
    if (!set || command < GETPID || command > SETALL)
        return -EINVAL;
    if (ipc_may(&set->object, command >= SETVAL ? TO_WRITE : TO_READ) < 0)
        return -EACCES;
    return command == GETALL || command == SETALL
               ? control_all(set, command, callers)
               : control_one(set, number, command, (int)argument);
}

POSIX_CALL(semget, get((key_t)a, b, (int)c));
POSIX_CALL(semop, operate((int)a, (void *)b, c, NULL));
POSIX_CALL(semtimedop, operate((int)a, (void *)b, c, (void *)d));
POSIX_CALL(semctl, control((int)a, (int)b, (int)c, d));
