#include "locks.h"

#include <sys/file.h>
#include <unistd.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/waits.h"
#include "open_file.h"

struct lock {
    struct lock *next;
    const void *owner; /* a process or a description */
    int64_t first, last;
    pid_t process; /* -1 for a description's */
    short type;
};

/* In a list, each owner's locks lie together, in order, and merged as far as they can be. */
struct locks {
    struct lock *records, *whole;
    struct list waiters;
};

/* A process's wait for a record lock. It lives on the stack of the thread that waits. */
struct lock_wait {
    struct list_node node;
    struct lock *const *list;
    const struct lock *wanted;
};

enum {
    LONGEST_CIRCLE = 10, /* that is noticed, as on Linux */
};

static struct list lock_waits;

static bool overlap(const struct lock *a, const struct lock *b)
{
    return a->first <= b->last && b->first <= a->last;
}

static const struct lock *find_conflict(const struct lock *lock, const struct lock *wanted)
{
    while (lock && !(lock->owner != wanted->owner && overlap(lock, wanted) &&
                     (lock->type == F_WRLCK || wanted->type == F_WRLCK)))
        lock = lock->next;
    return lock;
}

static const struct lock *find_own(const struct lock *lock, const struct lock *range)
{
    while (lock && !(lock->owner == range->owner && overlap(lock, range)))
        lock = lock->next;
    return lock;
}

static void unlink_lock(struct lock **link)
{
    struct lock *lock = *link;

    *link = lock->next;
    posix_free(lock);
}

static bool insert_copy(struct lock **link, struct lock *room, const struct lock *model)
{
    if (!room)
        return false;
    *room = *model;
    room->next = *link;
    *link = room;
    return true;
}

/*
 * Takes the range out of its owner's locks, and widens it by those of its type that it touches.
 * Gives its place in the list. NULL, with nothing changed, if a lock could not be cut in two.
 */
static struct lock **make_way(struct lock **link, struct lock *range)
{
    while (*link && (*link)->owner != range->owner)
        link = &(*link)->next;
    for (struct lock *lock; (lock = *link) && lock->owner == range->owner;) {
        const int reach = lock->type == range->type;

        if (lock->first - reach > range->last)
            break;
        if (lock->last < range->first - reach) {
            link = &lock->next;
        } else if (lock->type == range->type) {
            range->first = lock->first < range->first ? lock->first : range->first;
            range->last = lock->last > range->last ? lock->last : range->last;
            unlink_lock(link);
        } else if (lock->first < range->first) {
            if (lock->last > range->last &&
                !insert_copy(&lock->next, posix_allocate(sizeof(*lock)), lock))
                return NULL;
            if (lock->last > range->last)
                lock->next->first = range->last + 1;
            lock->last = range->first - 1;
            link = &lock->next;
        } else if (lock->last > range->last) {
            lock->first = range->last + 1;
        } else {
            unlink_lock(link);
        }
    }
    return link;
}

static long apply(struct locks *locks, struct lock **list, struct lock wanted)
{
    struct lock *room = wanted.type == F_UNLCK ? NULL : posix_allocate(sizeof(*room));
    struct lock **link = room || wanted.type == F_UNLCK ? make_way(list, &wanted) : NULL;

    if (!link) {
        posix_free(room);
        return -ENOLCK;
    }
    insert_copy(link, room, &wanted);
    posix_wake_all(&locks->waiters);
    return 0;
}

static struct lock whole_file(const void *owner, short type)
{
    return (struct lock){.owner = owner, .last = INT64_MAX, .process = -1, .type = type};
}

void posix_drop_locks(struct inode *file, const void *owner)
{
    if (!file->locks)
        return;
    apply(file->locks, &file->locks->records, whole_file(owner, F_UNLCK));
    apply(file->locks, &file->locks->whole, whole_file(owner, F_UNLCK));
}

static struct locks *locks_of(struct inode *file)
{
    if (!file->locks)
        file->locks = posix_allocate(sizeof(*file->locks));
    return file->locks;
}

/* The owner of the lock that `owner` waits for, or NULL. */
static const void *awaited_by(const void *owner)
{
    for (const struct list_node *node = lock_waits.first; node; node = node->next) {
        const struct lock_wait *wait = CONTAINER_OF(node, struct lock_wait, node);
        const struct lock *obstacle =
            wait->wanted->owner == owner ? find_conflict(*wait->list, wait->wanted) : NULL;

        if (obstacle)
            return obstacle->owner;
    }
    return NULL;
}

static bool would_deadlock(const void *waiter, const void *holder)
{
    for (int steps = 0; holder && holder != waiter && steps < LONGEST_CIRCLE; steps++)
        holder = awaited_by(holder);
    return holder == waiter;
}

static long await_way(struct locks *locks, struct lock **list, const struct lock *wanted,
                      bool waits)
{
    struct lock_wait wait = {.list = list, .wanted = wanted};
    long status = 0;

    for (const struct lock *obstacle;
         status == 0 && wanted->type != F_UNLCK && (obstacle = find_conflict(*list, wanted));) {
        if (wanted->process >= 0)
            list_append(&lock_waits, &wait.node);
        status = !waits ? -EAGAIN
                 : wanted->process >= 0 && would_deadlock(wanted->owner, obstacle->owner)
                     ? -EDEADLK
                     : posix_wait_in(&locks->waiters, POSIX_FOREVER);
    }
    list_remove(&wait.node);
    return status;
}

static bool has_descriptor_for(const struct description *description)
{
    const struct descriptor_table *table = &posix_current()->descriptors;

    for (uint32_t each = 0; each < table->capacity; each++) {
        if (posix_description_at(table, each) == description)
            return true;
    }
    return false;
}

static long read_range(const struct description *description, const struct flock *request,
                       struct lock *range)
{
    const int64_t base = request->l_whence == SEEK_CUR   ? description->position
                         : request->l_whence == SEEK_END ? posix_opened(description)->size
                                                         : 0;
    int64_t start;

    if (request->l_whence < SEEK_SET || request->l_whence > SEEK_END)
        return -EINVAL;
    if (__builtin_add_overflow(base, request->l_start, &start))
        return -EOVERFLOW;
    if (start < 0 || (request->l_len < 0 && start + request->l_len < 0))
        return -EINVAL;
    if (request->l_len > 0 && request->l_len - 1 > INT64_MAX - start)
        return -EOVERFLOW;
    range->first = request->l_len < 0 ? start + request->l_len : start;
    range->last = request->l_len < 0 ? start - 1
                  : request->l_len   ? start + (request->l_len - 1)
                                     : INT64_MAX;
    range->type = request->l_type;
    return range->type == F_RDLCK || range->type == F_WRLCK || range->type == F_UNLCK ? 0 : -EINVAL;
}

/* With F_UNLCK, a description asks for its own locks. */
static void test_record(const struct inode *file, const struct lock *wanted, struct flock *answer)
{
    const struct lock *list = file->locks ? file->locks->records : NULL;
    const struct lock *found = (wanted->type == F_UNLCK ? find_own : find_conflict)(list, wanted);

    answer->l_type = found ? found->type : F_UNLCK;
    if (!found)
        return;
    answer->l_whence = SEEK_SET;
    answer->l_start = found->first;
    answer->l_len = found->last == INT64_MAX ? 0 : found->last - found->first + 1;
    answer->l_pid = found->process;
}

static long set_record(struct description *description, const struct lock *wanted, bool waits)
{
    struct inode *file = posix_opened(description);

    if (!file->locks && wanted->type == F_UNLCK)
        return 0;
    if (!locks_of(file))
        return -ENOLCK;
    const bool is_blocked = waits && find_conflict(file->locks->records, wanted);
    const long status = await_way(file->locks, &file->locks->records, wanted, waits);

    if (status < 0)
        return status;
    /* It was closed during the wait, so nothing would ever drop the process's lock. */
    if (is_blocked && wanted->owner != description && !has_descriptor_for(description))
        return -EBADF;
    return apply(file->locks, &file->locks->records, *wanted);
}

long posix_lock_record(struct description *description, int command, struct flock *callers)
{
    const bool is_own = command >= F_OFD_GETLK,
               tests = command == F_GETLK || command == F_OFD_GETLK;
    struct lock wanted = {.owner = is_own ? (void *)description : (void *)posix_current(),
                          .process = is_own ? -1 : posix_current()->id};
    struct flock request;

    if (posix_copy_in(&request, callers, sizeof(request)) < 0)
        return -EFAULT;
    if (command == F_GETLK && request.l_type != F_RDLCK && request.l_type != F_WRLCK)
        return -EINVAL;
    const long status = read_range(description, &request, &wanted);

    if (status < 0)
        return status;
    if (!tests && ((wanted.type == F_RDLCK && !posix_is_for_reading(description)) ||
                   (wanted.type == F_WRLCK && !posix_is_for_writing(description))))
        return -EBADF;
    if (is_own && request.l_pid)
        return -EINVAL;
    if (!tests)
        return set_record(description, &wanted, command == F_SETLKW || command == F_OFD_SETLKW);
    test_record(posix_opened(description), &wanted, &request);
    return posix_copy_out(callers, &request, sizeof(request));
}

static long lock_whole(struct description *description, short type, bool waits)
{
    const struct lock wanted = whole_file(description, type);

    if (type != F_UNLCK && !posix_is_for_reading(description) && !posix_is_for_writing(description))
        return -EBADF;
    /* Only these kinds drop their locks when they go. */
    struct locks *locks = description->kind->release == posix_release_file
                              ? locks_of(posix_opened(description))
                              : NULL;

    if (!locks)
        return type == F_UNLCK ? 0 : -ENOLCK;
    const struct lock *held = find_own(locks->whole, &wanted);

    if (held && held->type == type)
        return 0;
    /* As on Linux, a lock that changes its type is given up first. */
    apply(locks, &locks->whole, whole_file(description, F_UNLCK));
    const long status = await_way(locks, &locks->whole, &wanted, waits);

    return status < 0 ? status : apply(locks, &locks->whole, wanted);
}

static long lock_file(int descriptor, unsigned operation)
{
    const unsigned what = operation & ~LOCK_NB;
    const short type = what == LOCK_SH ? F_RDLCK : what == LOCK_EX ? F_WRLCK : F_UNLCK;

    if (type == F_UNLCK && what != LOCK_UN)
        return -EINVAL;
    return POSIX_WITH(posix_get(descriptor), lock_whole(it, type, !(operation & LOCK_NB)));
}

POSIX_CALL(flock, lock_file((int)a, b));
