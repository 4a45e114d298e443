/* System V's message queues. */
#include <limits.h>
#include <sys/msg.h>
#include <sys/param.h>

#include "lib/linux/calls.h"
#include "objects.h"
#include "waiters.h"

/* Linux's defaults. */
enum {
    MAX_QUEUES = 32000,
    MAX_MESSAGE_BYTES = 8192,
    QUEUE_BYTES = 16384,
};

enum {
    PEEKS = 040000, /* MSG_COPY, which only a Linux that can checkpoint processes has */
};

struct message {
    struct list_node node;
    size_t bytes;
    struct {
        long type;
        char text[];
    } content;
};

struct queue {
    struct object object;
    struct msqid_ds facts;
    struct list messages, receivers, senders;
};

struct receiver {
    struct waiter waiter;
    long type;
    size_t room;
    int flags;
    struct message *message;
};

static struct objects queues;

static struct queue *queue_of(struct object *object)
{
    return (struct queue *)object;
}

static long get(key_t key, int flags)
{
    struct object *found;
    const long status = ipc_find_key(&queues, key, flags, &found);

    if (status < 0 || found)
        return status < 0 ? status : ipc_may(found, flags & 0777) < 0 ? -EACCES : ipc_id(found);
    if (queues.count == MAX_QUEUES)
        return -ENOSPC;
    if (!(found = ipc_add(&queues, key, flags, sizeof(struct queue))))
        return -ENOMEM;
    queue_of(found)->facts.msg_qbytes = QUEUE_BYTES;
    return ipc_id(found);
}

static bool suits(const struct message *message, const struct receiver *receiver)
{
    const long type = message->content.type;

    if (receiver->type <= 0)
        return !receiver->type || -type >= receiver->type;
    return (type == receiver->type) != !!(receiver->flags & MSG_EXCEPT);
}

static bool is_too_long(const struct message *message, const struct receiver *receiver)
{
    return message->bytes > receiver->room && !(receiver->flags & MSG_NOERROR);
}

static void note_receipt(struct queue *queue, const struct task *task)
{
    queue->facts.msg_rtime = ipc_seconds();
    queue->facts.msg_lrpid = task->process->posix.id;
}

static void deliver(struct queue *queue, struct message *message)
{
    queue->facts.msg_stime = ipc_seconds();
    queue->facts.msg_lspid = posix_current()->id;
    FOR_EACH (receiver, each, &queue->receivers, waiter.node) {
        if (!suits(message, each))
            continue;
        finish(&each->waiter, is_too_long(message, each) ? -E2BIG : 0);
        if (each->waiter.result == 0) {
            each->message = message;
            note_receipt(queue, each->waiter.task);
            return;
        }
    }
    list_append(&queue->messages, &message->node);
    queue->facts.msg_qnum++;
    queue->facts.msg_cbytes += message->bytes;
}

static long await_room(int id, size_t bytes, int flags, struct queue **found)
{
    for (bool has_waited = false;; has_waited = true) {
        struct queue *queue = *found = queue_of(ipc_find(&queues, id));

        if (!queue)
            return has_waited ? -EIDRM : -EINVAL;
        if (ipc_may(&queue->object, TO_WRITE) < 0)
            return -EACCES;
        if (queue->facts.msg_cbytes + bytes <= queue->facts.msg_qbytes &&
            queue->facts.msg_qnum < queue->facts.msg_qbytes)
            return 0;
        const long status =
            flags & IPC_NOWAIT ? -EAGAIN
                               : wait_in(&queue->senders, &(struct waiter){0}, NULL, POSIX_FOREVER);

        if (status < 0)
            return status;
    }
}

static long send_message(int id, const void *callers, size_t bytes, int flags)
{
    if (bytes > MAX_MESSAGE_BYTES)
        return -EINVAL;
    struct message *message = posix_allocate(sizeof *message + bytes);
    struct queue *queue = NULL;

    if (!message)
        return -ENOMEM;
    message->bytes = bytes;
    long status = posix_copy_in(&message->content, callers, sizeof message->content + bytes);

    if (status == 0)
        status = message->content.type < 1 ? -EINVAL : await_room(id, bytes, flags, &queue);
    if (queue && status == 0)
        deliver(queue, message);
    else
        posix_free(message);
    return status;
}

/* For a negative type, the first of those with the lowest. */
static struct message *choose(const struct queue *queue, const struct receiver *receiver)
{
    struct message *best = NULL;

    FOR_EACH (message, each, &queue->messages, node) {
        if (suits(each, receiver) && (!best || each->content.type < best->content.type))
            best = each;
        if (best && receiver->type >= 0)
            break;
    }
    return best;
}

static long take(struct queue *queue, struct receiver *self)
{
    if (!(self->message = choose(queue, self)))
        return self->flags & IPC_NOWAIT
                   ? -ENOMSG
                   : wait_in(&queue->receivers, &self->waiter, NULL, POSIX_FOREVER);
    if (is_too_long(self->message, self))
        return -E2BIG;
    list_remove(&self->message->node);
    queue->facts.msg_qnum--;
    queue->facts.msg_cbytes -= self->message->bytes;
    note_receipt(queue, current_task());
    finish_all(&queue->senders, 0);
    return 0;
}

static long receive_message(int id, void *callers, size_t room, long type, int flags)
{
    struct queue *queue = queue_of(ipc_find(&queues, id));
    struct receiver self = {.type = type, .room = room, .flags = flags};

    if (flags & PEEKS)
        return -ENOSYS;
    long status = !queue || room > LONG_MAX ? -EINVAL : ipc_may(&queue->object, TO_READ);

    if (status < 0 || (status = take(queue, &self)) < 0)
        return status;
    const size_t bytes = MIN(self.message->bytes, room);

    status = posix_copy_out(callers, &self.message->content, sizeof self.message->content + bytes);
    posix_free(self.message);
    return status < 0 ? status : (long)bytes;
}

static long describe(int number, int command, void *callers)
{
    struct object *found;
    const long result = ipc_find_to_describe(&queues, number, command, MSG_STAT, &found);

    if (result < 0)
        return result;
    struct msqid_ds facts = queue_of(found)->facts;

    facts.msg_perm = found->permissions;
    facts.msg_ctime = found->changed;
    return posix_copy_out(callers, &facts, sizeof facts) < 0 ? -EFAULT : result;
}

static long describe_all(int command, void *callers)
{
    struct msginfo facts = {
        .msgmax = MAX_MESSAGE_BYTES, .msgmnb = QUEUE_BYTES, .msgmni = MAX_QUEUES};

    /* These three tell what is in use. */
    for (struct object *each = command == MSG_INFO ? ipc_from(&queues, 0) : NULL; each;
         each = ipc_from(&queues, each->index.number + 1)) {
        facts.msgpool++;
        facts.msgmap += (int)queue_of(each)->facts.msg_qnum;
        facts.msgtql += (int)queue_of(each)->facts.msg_cbytes;
    }
    return posix_copy_out(callers, &facts, sizeof facts) < 0 ? -EFAULT : ipc_highest_index(&queues);
}

static long change(struct queue *queue, const struct msqid_ds *wanted)
{
    if (wanted->msg_qbytes > QUEUE_BYTES && !process_is_capable(CAP_SYS_RESOURCE))
        return -EPERM;
    if (ipc_change(&queue->object, &wanted->msg_perm) < 0)
        return -EINVAL;
    queue->facts.msg_qbytes = wanted->msg_qbytes;
    finish_all(&queue->senders, 0);
    return 0;
}

static long remove_queue(struct queue *queue)
{
    finish_all(&queue->receivers, -EIDRM);
    finish_all(&queue->senders, -EIDRM);
    FOR_EACH (message, each, &queue->messages, node)
        posix_free(each);
    ipc_free(&queues, &queue->object);
    return 0;
}

static long control(int id, int command, void *callers)
{
    struct queue *queue = queue_of(ipc_find(&queues, id));
    struct msqid_ds wanted;

    if (id < 0)
        return -EINVAL;
    if (command == IPC_INFO || command == MSG_INFO)
        return describe_all(command, callers);
    if (command == IPC_STAT || command == MSG_STAT || command == MSG_STAT_ANY)
        return describe(id, command, callers);
    if (command == IPC_SET && posix_copy_in(&wanted, callers, sizeof wanted) < 0)
        return -EFAULT;
    if (!queue || (command != IPC_SET && command != IPC_RMID))
        return -EINVAL;
    if (ipc_may_control(&queue->object) < 0)
        return -EPERM;
    return command == IPC_SET ? change(queue, &wanted) : remove_queue(queue);
}

POSIX_CALL(msgget, get((key_t)a, (int)b));
POSIX_CALL(msgsnd, send_message((int)a, (void *)b, c, (int)d));
POSIX_CALL(msgrcv, receive_message((int)a, (void *)b, c, d, (int)e));
POSIX_CALL(msgctl, control((int)a, (int)b, (void *)c));
