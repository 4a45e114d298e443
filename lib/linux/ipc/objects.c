#include "objects.h"

#include <sys/param.h>

#include "lib/linux/task.h"
#include "lib/posix/core/times.h"

enum {
    /* An id has its index in the lower bits, and in the others how often indexes had come round. */
    INDEXES = 1 << 15,
    GENERATIONS = 1 << 16,
    LEAST_ROUND = 64,
    PERMISSIONS = 0777,
};

time_t ipc_seconds(void)
{
    return (time_t)(posix_date() / POSIX_SECOND);
}

int ipc_id(const struct object *object)
{
    return object->permissions.seq * INDEXES + (int)object->index.number;
}

struct object *ipc_from(const struct objects *objects, uint64_t index)
{
    struct numbered *found = posix_numbered_from(objects->by_index, index);

    return found ? CONTAINER_OF(found, struct object, index) : NULL;
}

static struct object *at_index(const struct objects *objects, int number)
{
    struct object *object = number < 0 ? NULL : ipc_from(objects, number % INDEXES);

    return object && (int)object->index.number == number % INDEXES ? object : NULL;
}

struct object *ipc_find(const struct objects *objects, int id)
{
    struct object *object = at_index(objects, id);

    return object && ipc_id(object) == id ? object : NULL;
}

int ipc_highest_index(const struct objects *objects)
{
    int highest = 0;

    for (int step = INDEXES / 2; step; step /= 2)
        highest += ipc_from(objects, highest + step) ? step : 0;
    return highest;
}

static bool is_owner(const struct ipc_perm *permissions)
{
    return posix_current()->user == permissions->uid || posix_current()->user == permissions->cuid;
}

long ipc_may(const struct object *object, int access)
{
    const struct ipc_perm *permissions = &object->permissions;
    const int shift = is_owner(permissions) ? 6
                      : posix_is_in_group(permissions->gid) || posix_is_in_group(permissions->cgid)
                          ? 3
                          : 0;

    return (access >> 6 | access >> 3 | access) & ~(permissions->mode >> shift) & 7 &&
                   !process_is_capable(CAP_IPC_OWNER)
               ? -EACCES
               : 0;
}

long ipc_may_control(const struct object *object)
{
    return is_owner(&object->permissions) || process_is_capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

long ipc_find_key(const struct objects *objects, key_t key, int flags, struct object **found)
{
    struct numbered *keyed = posix_numbered_find(objects->by_key, (uint32_t)key);

    *found = keyed ? CONTAINER_OF(keyed, struct object, key) : NULL;
    if (!keyed)
        return key == IPC_PRIVATE || flags & IPC_CREAT ? 0 : -ENOENT;
    return flags & IPC_CREAT && flags & IPC_EXCL ? -EEXIST : 0;
}

/* Indexes stay low, for those who list them, and an id still does not come again soon. */
static uint32_t take_index(struct objects *objects)
{
    const uint32_t round = MIN(MAX(objects->count * 3 / 2, LEAST_ROUND), INDEXES);

    for (;; objects->next_index++) {
        if (objects->next_index >= round) {
            objects->next_index = 0;
            objects->generation = (objects->generation + 1) % GENERATIONS;
        }
        if (!at_index(objects, (int)objects->next_index))
            return objects->next_index++;
    }
}

struct object *ipc_add(struct objects *objects, key_t key, int flags, size_t bytes)
{
    const struct posix_process *maker = posix_current();
    struct object *object = posix_allocate(bytes);

    if (!object)
        return NULL;
    object->index.number = take_index(objects);
    object->key.number = (uint32_t)key;
    object->permissions = (struct ipc_perm){.key = key,
                                            .uid = maker->user,
                                            .gid = maker->group,
                                            .cuid = maker->user,
                                            .cgid = maker->group,
                                            .mode = flags & PERMISSIONS,
                                            .seq = (int)objects->generation};
    object->changed = ipc_seconds();
    posix_numbered_add(&objects->by_index, &object->index);
    if (key != IPC_PRIVATE)
        posix_numbered_add(&objects->by_key, &object->key);
    objects->count++;
    return object;
}

void ipc_forget_key(struct objects *objects, struct object *object)
{
    if (object->permissions.key != IPC_PRIVATE)
        posix_numbered_remove(&objects->by_key, &object->key);
    object->permissions.key = IPC_PRIVATE;
}

void ipc_free(struct objects *objects, struct object *object)
{
    ipc_forget_key(objects, object);
    posix_numbered_remove(&objects->by_index, &object->index);
    objects->count--;
    posix_free(object);
}

long ipc_find_to_describe(const struct objects *objects, int number, int command, int by_index,
                          struct object **found)
{
    *found = command == IPC_STAT ? ipc_find(objects, number) : at_index(objects, number);
    if (!*found)
        return -EINVAL;
    if (command != by_index + 2 && ipc_may(*found, TO_READ) < 0)
        return -EACCES;
    return command == IPC_STAT ? 0 : ipc_id(*found);
}

long ipc_change(struct object *object, const struct ipc_perm *wanted)
{
    struct ipc_perm *permissions = &object->permissions;

    if (wanted->uid == (uid_t)-1 || wanted->gid == (gid_t)-1)
        return -EINVAL;
    permissions->uid = wanted->uid;
    permissions->gid = wanted->gid;
    permissions->mode = (permissions->mode & ~PERMISSIONS) | (wanted->mode & PERMISSIONS);
    object->changed = ipc_seconds();
    return 0;
}
