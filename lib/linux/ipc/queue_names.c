/* mq_open and mq_unlink, and what a queue's descriptor does as any other. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/linux/calls.h"
#include "lib/posix/files/open_file.h"
#include "lib/posix/files/permissions.h"
#include "queue.h"

/* Linux's defaults, and what it allows a privileged process. */
enum {
    MAX_QUEUES = 256,
    USUAL_CAPACITY = 10,
    MAX_CAPACITY = 65536,
    USUAL_MESSAGE_ROOM = 8192,
    MAX_MESSAGE_ROOM = 16 << 20,
    /* What RLIMIT_MSGQUEUE counts for a message, besides its bytes. */
    MESSAGE_CHARGE = 96,
};

enum {
    STATE_BYTES = 80,
};

static struct tree_node *by_name;
static struct list all;

static int name_order(const void *name, const struct tree_node *node)
{
    return strcmp(name, CONTAINER_OF(node, struct queue, by_name)->name);
}

static void free_if_unused(struct queue *queue)
{
    if (queue->openings.first || queue->file->links)
        return;
    queue_free_messages(queue);
    list_remove(&queue->in_all);
    posix_put_inode(queue->file);
    posix_free(queue);
}

static long read_state(struct description *self, struct transfer *into, int64_t *position)
{
    const struct queue *queue = queue_behind(self);
    const struct notice *notice = &queue->notice;
    char text[STATE_BYTES];
    const int length = snprintf(
        text, sizeof text, "QSIZE:%-10lu NOTIFY:%-5d SIGNO:%-5d NOTIFY_PID:%-6d\n", queue->bytes,
        notice->manner, notice->manner == SIGEV_SIGNAL ? notice->signal : 0, notice->process);
    const long bytes = *position < length ? MIN(into->left, (size_t)(length - *position)) : 0;

    if (bytes && posix_give(into, text + *position, bytes) < 0)
        return -EFAULT;
    *position += bytes;
    return bytes;
}

static long seek_state(struct description *self, int64_t offset, int whence)
{
    return whence > SEEK_END || whence < 0
               ? -EINVAL
               : posix_move_position(self,
                                     whence == SEEK_END   ? STATE_BYTES
                                     : whence == SEEK_CUR ? self->position
                                                          : 0,
                                     offset);
}

static uint32_t poll_queue(struct description *self)
{
    const struct queue *queue = queue_behind(self);

    return (queue->count ? POLLIN : 0) | (queue->count < queue->capacity ? POLLOUT : 0);
}

static void describe_queue(struct description *self, struct stat *status)
{
    posix_describe_inode(queue_behind(self)->file, status);
    status->st_size = STATE_BYTES;
}

static void close_queue(struct description *self)
{
    queue_cancel_notice(queue_behind(self));
}

static void release_queue(struct description *self)
{
    struct opening *opening = CONTAINER_OF(self, struct opening, description);

    list_remove(&opening->in_queue);
    free_if_unused(opening->queue);
    posix_free(opening);
}

const struct description_kind queue_kind = {
    .read = read_state,
    .seek = seek_state,
    .poll = poll_queue,
    .describe = describe_queue,
    .closed = close_queue,
    .release = release_queue,
};

/* libc has taken its slash away. */
static long find(char name[POSIX_MAX_NAME + 1], const char *callers, struct queue **found)
{
    const long length = posix_copy_string_in(name, callers, POSIX_MAX_NAME + 1);

    if (length <= 0)
        return length < 0 ? length : -ENOENT;
    if (strchr(name, '/') || !strcmp(name, ".") || !strcmp(name, ".."))
        return -EACCES;
    struct tree_node *node = posix_tree_find(by_name, name_order, name);

    *found = node ? CONTAINER_OF(node, struct queue, by_name) : NULL;
    return 0;
}

static long check_room(long capacity, long message_room)
{
    const bool is_privileged = process_is_capable(CAP_SYS_RESOURCE);
    uint64_t charge = (uint64_t)capacity * ((uint64_t)message_room + MESSAGE_CHARGE), count = 0;

    FOR_EACH (queue, each, &all, in_all) {
        count++;
        if (each->payer == posix_current()->real_user)
            charge += each->capacity * (each->message_room + MESSAGE_CHARGE);
    }
    if (count >= MAX_QUEUES && !is_privileged)
        return -ENOSPC;
    if (capacity <= 0 || capacity > (is_privileged ? MAX_CAPACITY : USUAL_CAPACITY) ||
        message_room <= 0 || message_room > (is_privileged ? MAX_MESSAGE_ROOM : USUAL_MESSAGE_ROOM))
        return -EINVAL;
    return charge > current_process()->limits[RLIMIT_MSGQUEUE].rlim_cur ? -EMFILE : 0;
}

static long make(const char *name, mode_t mode, const struct mq_attr *wanted, struct queue **made)
{
    const long status = check_room(wanted->mq_maxmsg, wanted->mq_msgsize);

    if (status < 0)
        return status;
    struct queue *queue = posix_allocate(sizeof *queue + strlen(name) + 1);
    struct inode *file =
        posix_new_inode(S_IFREG | (mode & POSIX_PERMISSIONS & ~posix_current()->umask), NULL);

    if (!queue || !file) {
        posix_free(queue);
        posix_put_inode(file);
        return -ENOMEM;
    }
    file->links = 1;
    queue->file = file;
    queue->payer = posix_current()->real_user;
    queue->capacity = wanted->mq_maxmsg;
    queue->message_room = wanted->mq_msgsize;
    memcpy(queue->name, name, strlen(name));
    posix_tree_add(&by_name, name_order, name, &queue->by_name);
    list_append(&all, &queue->in_all);
    *made = queue;
    return 0;
}

static long admit(const struct queue *queue, int flags)
{
    static const int needs[] = {[O_RDONLY] = R_OK, [O_WRONLY] = W_OK, [O_RDWR] = R_OK | W_OK};
    const int mode = flags & (O_WRONLY | O_RDWR);

    if (flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    return mode > O_RDWR ? -EINVAL : posix_may(queue->file, needs[mode]);
}

static long open_queue(const char *callers, int flags, mode_t mode, const void *attributes)
{
    struct mq_attr wanted = {.mq_maxmsg = USUAL_CAPACITY, .mq_msgsize = USUAL_MESSAGE_ROOM};
    char name[POSIX_MAX_NAME + 1];
    struct queue *queue = NULL;
    long status = attributes ? posix_copy_in(&wanted, attributes, sizeof wanted) : 0;

    if (status < 0 || (status = find(name, callers, &queue)) < 0 ||
        (status = posix_reserve_descriptor(0)) < 0)
        return status;
    const int descriptor = (int)status;
    struct opening *opening = posix_allocate(sizeof *opening);

    status = !opening          ? -ENOMEM
             : queue           ? admit(queue, flags)
             : flags & O_CREAT ? make(name, mode, &wanted, &queue)
                               : -ENOENT;
    if (status < 0) {
        posix_free(opening);
        posix_abandon_descriptor(descriptor);
        return status;
    }
    opening->description = posix_description(&queue_kind, flags & (O_WRONLY | O_RDWR | O_NONBLOCK));
    opening->queue = queue;
    list_append(&queue->openings, &opening->in_queue);
    return posix_fill_descriptor(descriptor, &opening->description, O_CLOEXEC);
}

/* As in a sticky folder. */
static long unlink_queue(const char *callers)
{
    char name[POSIX_MAX_NAME + 1];
    struct queue *queue = NULL;
    const long status = find(name, callers, &queue);

    if (status < 0 || !queue)
        return status < 0 ? status : -ENOENT;
    if (!posix_owns(queue->file))
        return -EPERM;
    posix_tree_remove(&by_name, name_order, name);
    queue->file->links = 0;
    free_if_unused(queue);
    return 0;
}

POSIX_CALL(mq_open, open_queue((char *)a, (int)b, c, (void *)d));
POSIX_CALL(mq_unlink, unlink_queue((char *)a));
