/* What fork, execve and the end of one of several processes do here. */
#include <errno.h>
#include <string.h>

#include "lib/posix/files/store/inode.h"
#include "process.h"

long posix_copy_process(struct posix_process *copy)
{
    const struct posix_process *original = posix_current();
    const size_t group_bytes = original->other_group_count * sizeof(gid_t);
    gid_t *groups = group_bytes ? posix_allocate(group_bytes) : NULL;
    const pid_t id = copy->id;

    if (group_bytes && !groups)
        return -ENOMEM;
    *copy = *original;
    copy->id = id;
    copy->other_groups = groups ? memcpy(groups, original->other_groups, group_bytes) : NULL;
    copy->descriptors = (struct descriptor_table){0};
    if (posix_copy_descriptors(&copy->descriptors) < 0) {
        posix_free(groups);
        *copy = (struct posix_process){.id = id};
        return -ENOMEM;
    }
    if (copy->folder)
        posix_hold_inode(copy->folder);
    if (copy->root)
        posix_hold_inode(copy->root);
    return 0;
}

void posix_close_marked_descriptors(void)
{
    const struct posix_process *process = posix_current();

    for (uint32_t each = 0; each < process->descriptors.capacity; each++) {
        if (posix_closes_on_exec((int)each))
            posix_close_descriptor((int)each);
    }
}

void posix_leave_process(void)
{
    struct posix_process *process = posix_current();

    for (uint32_t each = 0; each < process->descriptors.capacity; each++)
        posix_close_descriptor((int)each);
    if (process->descriptors.slots != process->descriptors.first_room)
        posix_free(process->descriptors.slots);
    process->descriptors = (struct descriptor_table){0};
    posix_put_inode(process->folder);
    posix_put_inode(process->root);
    posix_free(process->other_groups);
    process->folder = process->root = NULL;
    process->other_groups = NULL;
    process->other_group_count = 0;
}
