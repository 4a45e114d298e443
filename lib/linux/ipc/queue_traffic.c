/* Sending to and receiving from a POSIX message queue. */
#include "lib/linux/calls.h"
#include "lib/posix/core/times.h"
#include "lib/posix/core/waits.h"
#include "lib/posix/files/open_file.h"
#include "queue.h"

enum {
    PRIORITIES = 32768,
};

struct message {
    struct list_node node;
    unsigned priority;
    size_t bytes;
    char text[];
};

/* One that waits with a message, or for one. */
struct party {
    struct waiter waiter;
    struct message *message;
};

void queue_free_messages(struct queue *queue)
{
    FOR_EACH (message, each, &queue->messages, node)
        posix_free(each);
}

static long load_deadline(const void *callers, uint64_t *deadline)
{
    struct timespec time;

    *deadline = POSIX_FOREVER;
    if (!callers)
        return 0;
    if (posix_copy_in(&time, callers, sizeof time) < 0)
        return -EFAULT;
    if (!posix_is_valid_time(&time))
        return -EINVAL;
    const uint64_t end = posix_nanoseconds(&time), date = posix_date();

    *deadline = end > date ? posix_add_times(posix_now(), end - date) : 0;
    return 0;
}

/* The more urgent go first. */
static long wait_among(struct list *parties, struct party *self, int flags, uint64_t deadline)
{
    struct list_node *next = NULL;

    if (flags & O_NONBLOCK)
        return -EAGAIN;
    for (struct list_node *each = parties->last;
         each && task_priority(CONTAINER_OF(each, struct waiter, node)->task) <
                     task_priority(current_task());
         each = each->previous)
        next = each;
    const long status = wait_in(parties, &self->waiter, next, deadline);

    return status == -EINTR ? POSIX_RESTART : status;
}

static struct party *first_of(const struct list *parties)
{
    return MEMBER_AT(party, parties->first, waiter.node);
}

static void notify(struct queue *queue, uint32_t events)
{
    FOR_EACH (opening, each, &queue->openings, in_queue)
        posix_notify(&each->description, events);
}

static void insert(struct queue *queue, struct message *message)
{
    struct list_node *next = NULL;

    for (struct list_node *each = queue->messages.last;
         each && CONTAINER_OF(each, struct message, node)->priority < message->priority;
         each = each->previous)
        next = each;
    list_insert(&queue->messages, &message->node, next);
    queue->count++;
    queue->bytes += message->bytes;
}

static long pass_on(struct description *description, struct message *message, uint64_t deadline)
{
    struct queue *queue = queue_behind(description);
    struct party *receiver = first_of(&queue->receivers);

    if (queue->count == queue->capacity)
        return wait_among(&queue->senders, &(struct party){.message = message}, description->flags,
                          deadline);
    if (receiver) {
        receiver->message = message;
        finish(&receiver->waiter, 0);
        return 0;
    }
    insert(queue, message);
    if (queue->count == 1)
        queue_give_notice(queue);
    notify(queue, POLLIN);
    return 0;
}

static long send_to(struct description *description, const void *callers, size_t bytes,
                    unsigned priority, uint64_t deadline)
{
    if (!posix_is_for_writing(description))
        return -EBADF;
    if (bytes > (size_t)queue_behind(description)->message_room)
        return -EMSGSIZE;
    struct message *message = posix_allocate(sizeof *message + bytes);

    if (!message)
        return -ENOMEM;
    message->priority = priority;
    message->bytes = bytes;
    long status = posix_copy_in(message->text, callers, bytes);

    if (status < 0 || (status = pass_on(description, message, deadline)) < 0)
        posix_free(message);
    return status;
}

static struct message *take_first(struct queue *queue)
{
    struct message *message = CONTAINER_OF(queue->messages.first, struct message, node);
    struct party *sender = first_of(&queue->senders);

    list_remove(&message->node);
    queue->count--;
    queue->bytes -= message->bytes;
    if (sender) {
        insert(queue, sender->message);
        finish(&sender->waiter, 0);
    }
    notify(queue, sender ? POLLIN : POLLOUT);
    return message;
}

static long receive_from(struct description *description, void *callers, size_t room,
                         unsigned *priority, uint64_t deadline)
{
    struct queue *queue = queue_behind(description);
    struct party self = {0};
    long result = 0;

    if (!posix_is_for_reading(description))
        return -EBADF;
    if (room < (size_t)queue->message_room)
        return -EMSGSIZE;
    if (queue->count)
        self.message = take_first(queue);
    else if ((result = wait_among(&queue->receivers, &self, description->flags, deadline)) < 0)
        return result;
    const struct message *message = self.message;

    result = (priority && posix_copy_out(priority, &message->priority, sizeof *priority) < 0) ||
                     posix_copy_out(callers, message->text, message->bytes) < 0
                 ? -EFAULT
                 : (long)message->bytes;
    posix_free(self.message);
    return result;
}

static long send_message(int descriptor, const void *callers, size_t bytes, unsigned priority,
                         const void *timeout)
{
    uint64_t deadline;
    const long status = load_deadline(timeout, &deadline);

    if (status < 0 || priority >= PRIORITIES)
        return status < 0 ? status : -EINVAL;
    return WITH_QUEUE(descriptor, send_to(it, callers, bytes, priority, deadline));
}

static long receive_message(int descriptor, void *callers, size_t room, unsigned *priority,
                            const void *timeout)
{
    uint64_t deadline;
    const long status = load_deadline(timeout, &deadline);

    return status < 0 ? status
                      : WITH_QUEUE(descriptor, receive_from(it, callers, room, priority, deadline));
}

static long exchange_attributes(struct description *description, const void *new, void *old)
{
    const struct queue *queue = queue_behind(description);
    const struct mq_attr had = {.mq_flags = description->flags & O_NONBLOCK,
                                .mq_maxmsg = queue->capacity,
                                .mq_msgsize = queue->message_room,
                                .mq_curmsgs = queue->count};
    struct mq_attr wanted = had;

    if (new &&posix_copy_in(&wanted, new, sizeof wanted) < 0)
        return -EFAULT;
    if (wanted.mq_flags & ~O_NONBLOCK)
        return -EINVAL;
    description->flags = (description->flags & ~O_NONBLOCK) | (int)wanted.mq_flags;
    return old ? posix_copy_out(old, &had, sizeof had) : 0;
}

POSIX_CALL(mq_timedsend, send_message((int)a, (void *)b, c, d, (void *)e));
POSIX_CALL(mq_timedreceive, receive_message((int)a, (void *)b, c, (unsigned *)d, (void *)e));
POSIX_CALL(mq_getsetattr, WITH_QUEUE(a, exchange_attributes(it, (void *)b, (void *)c)));
