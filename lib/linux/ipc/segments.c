/* System V's shared memory. A segment is a nameless file, and its mappings are its attachments. */
#include <limits.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "lib/linux/calls.h"
#include "lib/linux/memory.h"
#include "lib/linux/task.h"
#include "lib/posix/files/pages.h"
#include "lib/posix/files/store/content.h"
#include "objects.h"

enum {
    MAX_SEGMENTS = 4096,
};

/* As Linux has it: no limit of its own. */
#define MAX_SEGMENT_BYTES (ULONG_MAX - (1UL << 24))

struct segment {
    struct object object;
    /* Its file's. Once removed it holds no reference, so that file goes with its last mapping. */
    struct numbered file_number;
    struct shmid_ds facts;
};

static struct objects segments;
static struct tree_node *by_file;

static struct segment *segment_of(struct object *object)
{
    return (struct segment *)object;
}

static struct inode *file_of(const struct segment *segment)
{
    return posix_inode_numbered(segment->file_number.number);
}

/* Frees one that has lost its file. */
static bool is_gone(struct segment *segment)
{
    if (file_of(segment))
        return false;
    posix_numbered_remove(&by_file, &segment->file_number);
    ipc_free(&segments, &segment->object);
    return true;
}

static void free_those_gone(void)
{
    uint64_t index = 0;

    for (struct object *each; (each = ipc_from(&segments, index));) {
        index = each->index.number + 1;
        is_gone(segment_of(each));
    }
}

static struct segment *find(int id)
{
    struct segment *segment = segment_of(ipc_find(&segments, id));

    return segment && !is_gone(segment) ? segment : NULL;
}

static long make(key_t key, uint64_t bytes, int flags)
{
    if (!bytes || bytes > INT64_MAX - PAGE_BYTES)
        return -EINVAL;
    if (segments.count == MAX_SEGMENTS)
        free_those_gone();
    if (segments.count == MAX_SEGMENTS)
        return -ENOSPC;
    struct inode *file =
        flags & SHM_HUGETLB ? NULL : memory_nameless_file(bytes, flags & SHM_NORESERVE);
    struct segment *segment =
        file ? segment_of(ipc_add(&segments, key, flags, sizeof *segment)) : NULL;

    if (!segment) {
        posix_put_inode(file);
        return -ENOMEM;
    }
    segment->file_number.number = file->identity.number;
    posix_numbered_add(&by_file, &segment->file_number);
    segment->facts = (struct shmid_ds){.shm_segsz = bytes, .shm_cpid = posix_current()->id};
    return ipc_id(&segment->object);
}

static long get(key_t key, uint64_t bytes, int flags)
{
    struct object *found;
    long status = ipc_find_key(&segments, key, flags, &found);

    if (status < 0 || !found)
        return status < 0 ? status : make(key, bytes, flags);
    if (bytes > segment_of(found)->facts.shm_segsz)
        return -EINVAL;
    return ipc_may(found, flags & 0777) < 0 ? -EACCES : ipc_id(found);
}

static long attach(int id, uint64_t address, int flags)
{
    struct segment *segment = find(id);
    const uint64_t start = page_floor(address);
    const bool writes = !(flags & SHM_RDONLY), runs = flags & SHM_EXEC;

    if (!segment || (address != start && !(flags & SHM_RND)) || (!start && flags & SHM_REMAP))
        return -EINVAL;
    if (ipc_may(&segment->object, TO_READ | (writes ? TO_WRITE : 0) | (runs ? TO_RUN : 0)) < 0)
        return -EACCES;
    const long result =
        space_attach(start, PROT_READ | (writes ? PROT_WRITE : 0) | (runs ? PROT_EXEC : 0),
                     !address            ? 0
                     : flags & SHM_REMAP ? MAP_FIXED
                                         : MAP_FIXED_NOREPLACE,
                     file_of(segment));

    /* Making its pages may have given way. */
    if (result >= 0 && (segment = find(id))) {
        segment->facts.shm_atime = ipc_seconds();
        segment->facts.shm_lpid = posix_current()->id;
    }
    return result == -EEXIST ? -EINVAL : result;
}

static long detach(uint64_t address)
{
    struct numbered *found = posix_numbered_find(by_file, space_detach(address));

    if (!found)
        return -EINVAL;
    struct segment *segment = CONTAINER_OF(found, struct segment, file_number);

    segment->facts.shm_dtime = ipc_seconds();
    segment->facts.shm_lpid = posix_current()->id;
    is_gone(segment);
    return 0;
}

static long describe(int number, int command, void *callers)
{
    struct object *found;
    const long result = ipc_find_to_describe(&segments, number, command, SHM_STAT, &found);

    if (found && is_gone(segment_of(found)))
        return -EINVAL;
    if (result < 0)
        return result;
    struct shmid_ds facts = segment_of(found)->facts;

    facts.shm_perm = found->permissions;
    facts.shm_ctime = found->changed;
    for (const struct list_node *each = posix_pages_mappings(file_of(segment_of(found)))->first;
         each; each = each->next)
        facts.shm_nattch++;
    return posix_copy_out(callers, &facts, sizeof facts) < 0 ? -EFAULT : result;
}

static long describe_all(int command, void *callers)
{
    const struct shminfo limits = {.shmmax = MAX_SEGMENT_BYTES,
                                   .shmmin = 1,
                                   .shmmni = MAX_SEGMENTS,
                                   .shmseg = MAX_SEGMENTS,
                                   .shmall = MAX_SEGMENT_BYTES};
    struct shm_info usage = {0};

    free_those_gone();
    FOR_EACH_OBJECT (each, &segments) {
        usage.used_ids++;
        usage.shm_tot += page_ceiling(segment_of(each)->facts.shm_segsz) / PAGE_BYTES;
        usage.shm_rss += posix_count_pages(file_of(segment_of(each)));
    }
    return (command == IPC_INFO ? posix_copy_out(callers, &limits, sizeof limits)
                                : posix_copy_out(callers, &usage, sizeof usage)) < 0
               ? -EFAULT
               : ipc_highest_index(&segments);
}

static long remove_segment(struct segment *segment)
{
    if (segment->object.permissions.mode & SHM_DEST)
        return 0;
    segment->object.permissions.mode |= SHM_DEST;
    ipc_forget_key(&segments, &segment->object);
    posix_put_inode(file_of(segment));
    is_gone(segment);
    return 0;
}

/* Nothing is ever swapped, so a lock is only noted. */
static long lock(struct object *object, bool locks)
{
    if (!process_is_capable(CAP_IPC_LOCK) &&
        (ipc_may_control(object) < 0 ||
         (locks && !current_process()->limits[RLIMIT_MEMLOCK].rlim_cur)))
        return -EPERM;
    object->permissions.mode = (object->permissions.mode & ~SHM_LOCKED) | (locks ? SHM_LOCKED : 0);
    return 0;
}

static long control(int id, int command, void *callers)
{
    struct shmid_ds wanted;

    if (id < 0)
        return -EINVAL;
    if (command == IPC_INFO || command == SHM_INFO)
        return describe_all(command, callers);
    if (command == IPC_STAT || command == SHM_STAT || command == SHM_STAT_ANY)
        return describe(id, command, callers);
    if (command == IPC_SET && posix_copy_in(&wanted, callers, sizeof wanted) < 0)
        return -EFAULT;
    struct segment *segment = find(id);

    if (segment && (command == SHM_LOCK || command == SHM_UNLOCK))
        return lock(&segment->object, command == SHM_LOCK);
    if (!segment || (command != IPC_SET && command != IPC_RMID))
        return -EINVAL;
    if (ipc_may_control(&segment->object) < 0)
        return -EPERM;
    return command == IPC_SET ? ipc_change(&segment->object, &wanted.shm_perm)
                              : remove_segment(segment);
}

POSIX_CALL(shmget, get((key_t)a, b, (int)c));
POSIX_CALL(shmat, attach((int)a, b, (int)c));
POSIX_CALL(shmdt, detach(a));
POSIX_CALL(shmctl, control((int)a, (int)b, (void *)c));
