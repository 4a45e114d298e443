/* A POSIX message queue. queue_names.c opens it, queue_traffic.c fills it, queue_notices.c tells of
 * it. */
#pragma once

#include <mqueue.h>
#include <signal.h>

#include "lib/posix/core/description.h"
#include "lib/posix/files/store/tree.h"
#include "waiters.h"

enum {
    /* What glibc gives for SIGEV_THREAD, and gets back on a netlink socket. */
    COOKIE_BYTES = 32,
};

/* What mq_notify has asked for. */
struct notice {
    pid_t process; /* 0 if there is none */
    int manner, signal;
    union sigval value;
    struct description *socket; /* with a reference, for SIGEV_THREAD */
    uint8_t cookie[COOKIE_BYTES];
};

struct queue {
    struct tree_node by_name;
    struct list_node in_all;
    struct inode *file; /* its owner and mode, and whether it has a name */
    uid_t payer;
    long capacity, message_room, count;
    uint64_t bytes;
    struct list messages; /* the most urgent first */
    struct list senders, receivers;
    struct list openings;
    struct notice notice;
    char name[];
};

struct opening {
    struct description description;
    struct list_node in_queue;
    struct queue *queue;
};

extern const struct description_kind queue_kind;

static inline struct queue *queue_behind(struct description *description)
{
    return CONTAINER_OF(description, struct opening, description)->queue;
}

/* The value of an expression about `it`, the description of a queue; or -EBADF. */
#define WITH_QUEUE(descriptor, expression)                                                         \
    POSIX_WITH(posix_get((int)(descriptor)), it->kind == &queue_kind ? (expression) : -EBADF)

void queue_free_messages(struct queue *queue);

/* A message has come to the empty queue, and no receiver has taken it. */
void queue_give_notice(struct queue *queue);
/* If it is the running process's. */
void queue_cancel_notice(struct queue *queue);
