/* What /proc and /sys have, as one table. */
#pragma once

#include <stdint.h>

#include "lib/linux/task.h"
#include "text.h"

/* What a file is about. */
struct subject {
    struct process *process; /* NULL outside a process's folder */
    struct task *task;       /* the folder's, or else the process's first; NULL for a zombie */
    bool is_task;            /* it lies in a task's folder */
    int number;              /* of a descriptor or a core */
};

/* A node of any but the first kind stands for many, whose names end in a number. */
enum multitude {
    JUST_ONE,
    EACH_PROCESS,
    EACH_TASK, /* has what a process's folder has */
    EACH_DESCRIPTOR,
    EACH_CORE,
};

enum source {
    FROM_FUNCTION,
    FROM_CONSTANT,
    FROM_NUMBER,
};

/* What a folder has follows it, with a greater depth. One with a multitude comes last there. */
struct node {
    const char *name;
    uint8_t depth;
    uint8_t multitude;
    uint16_t mode;
    uint8_t source;
    /* A file's contents, or a link's text. A link with `follow` has its target's path instead. */
    union {
        void (*write)(struct text *text, const struct subject *subject);
        const char *constant;
        int64_t number;
    };
    union {
        /* Takes what a program writes to the file, as a C string. */
        long (*change)(const struct subject *subject, const char *text);
        /* Gives a reference. A link without it is followed by its text. */
        long (*follow)(const struct subject *subject, struct inode **target);
    };
};

/* It has /proc, /sys, and then a node without a name. */
extern const struct node proc_layout[];

/* Makes the folder that a node of depth 0 stands for, or gives NULL. */
struct inode *proc_make_top(const struct node *node, int system);

const struct node *proc_node_of(const struct inode *inode);
/* False if that has gone. */
bool proc_find_subject(const struct inode *inode, struct subject *subject);

/* Adds a file's contents or a link's text. 0, -ESRCH or -ENOMEM. */
long proc_write(const struct inode *inode, struct text *text);

long proc_open(struct inode *file, int flags, struct description **opened);
