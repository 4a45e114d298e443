/* Descriptors that stand for processes: pidfds. */
#include "family.h"
#include "lib/linux/calls.h"
#include "lib/linux/files.h"
#include "lib/posix/core/waits.h"

struct handle {
    struct description description;
    struct process *process; /* NULL once it has been waited for */
    struct list_node in_process;
};

static struct handle *handle_of(struct description *description)
{
    return CONTAINER_OF(description, struct handle, description);
}

static uint32_t poll_handle(struct description *self)
{
    const struct process *process = handle_of(self)->process;

    return !process ? POLLIN | POLLHUP : is_zombie(process) ? POLLIN : 0;
}

static void release_handle(struct description *self)
{
    list_remove(&handle_of(self)->in_process);
    posix_free(handle_of(self));
}

static const struct description_kind HANDLE = {.poll = poll_handle, .release = release_handle};

struct description *handle_create(int flags)
{
    struct handle *handle = posix_allocate(sizeof *handle);

    if (!handle)
        return NULL;
    handle->description = posix_description(&HANDLE, O_RDWR | flags);
    return &handle->description;
}

void handle_attach(struct description *handle, struct process *process)
{
    handle_of(handle)->process = process;
    list_append(&process->handles, &handle_of(handle)->in_process);
}

void handles_notify(struct process *process)
{
    FOR_EACH (handle, each, &process->handles, in_process)
        posix_notify(&each->description, POLLIN);
}

void handles_detach(struct process *process)
{
    FOR_EACH (handle, each, &process->handles, in_process) {
        list_remove(&each->in_process);
        each->process = NULL;
        posix_notify(&each->description, POLLIN | POLLHUP);
    }
}

static long process_behind(struct description *description, struct process **found)
{
    if (description->kind != &HANDLE)
        return -EBADF;
    *found = handle_of(description)->process;
    return *found ? 0 : -ESRCH;
}

long process_of_descriptor(int descriptor, struct process **found)
{
    return POSIX_WITH(posix_get(descriptor), process_behind(it, found));
}

static long open_handle(pid_t number, unsigned flags)
{
    struct process *process = process_find(number);

    if (flags & ~O_NONBLOCK || number <= 0)
        return -EINVAL;
    if (!process)
        return process_find_task(number) ? -EINVAL : -ESRCH;
    struct description *handle = handle_create((int)flags);

    if (!handle)
        return -ENOMEM;
    handle_attach(handle, process);
    return posix_install(handle, O_CLOEXEC);
}

static long signal_by_handle(int descriptor, int signal, const siginfo_t *callers, unsigned flags)
{
    struct process *process;
    long status = flags ? -EINVAL : process_of_descriptor(descriptor, &process);
    const long by_folder =
        status == -EBADF ? POSIX_WITH(posix_get(descriptor), proc_id_behind(it)) : 0;

    if (by_folder > 0)
        status = (process = process_find((pid_t)by_folder)) ? 0 : -ESRCH;
    return status < 0 ? status : signals_send_as_caller(process, signal, callers);
}

POSIX_CALL(pidfd_send_signal, signal_by_handle((int)a, (int)b, (const siginfo_t *)c, d));
POSIX_CALL(pidfd_open, open_handle((pid_t)a, b));
