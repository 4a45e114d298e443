/* Makes the inodes of /proc and /sys from their layout, as paths lead to them. */
#include <errno.h>
#include <string.h>

#include "layout.h"
#include "lib/linux/files.h"
#include "lib/linux/lists.h"
#include "lib/posix/files/walk.h"

/* All that tells one inode from another. */
union key {
    struct {
        uint64_t node : 10, is_task : 1, id : 23, number : 21;
    };
    uint64_t bits;
};

enum {
    /* In a listing, after the names that are always there. */
    FIRST_NUMBERED_POSITION = 1024,
};

static union key key_of(const struct inode *inode)
{
    return (union key){.bits = posix_key_of(inode)};
}

const struct node *proc_node_of(const struct inode *inode)
{
    return &proc_layout[key_of(inode).node];
}

pid_t proc_id_behind(struct description *description)
{
    const struct inode *inode = posix_inode_of(description);

    return inode && inode->system == SYSTEM_PROC && proc_node_of(inode)->multitude == EACH_PROCESS
               ? (pid_t)key_of(inode).id
               : 0;
}

static bool find_subject(union key key, struct subject *subject)
{
    *subject = (struct subject){.is_task = key.is_task, .number = key.number};
    if (!key.id)
        return true;
    subject->task = process_find_task(key.id);
    subject->process = subject->task ? subject->task->process : process_find(key.id);
    if (subject->process && !subject->task)
        subject->task = MEMBER_AT(task, subject->process->tasks.first, family.in_process);
    return subject->process;
}

bool proc_find_subject(const struct inode *inode, struct subject *subject)
{
    return find_subject(key_of(inode), subject);
}

/* The next in that folder after `node`, which may be the folder itself; or NULL. */
static const struct node *next_in(const struct node *folder, const struct node *node, bool is_task)
{
    while ((++node)->depth > folder->depth) {
        if (node->depth == folder->depth + 1 && !(is_task && node[1].multitude == EACH_TASK))
            return node;
    }
    return NULL;
}

static bool has_number(const struct node *node, const struct subject *subject, int number)
{
    const struct process *process = subject->process;

    if (!process)
        return node->multitude == EACH_PROCESS ? process_find(number) != NULL
                                               : (uint32_t)number < linux_core_count();
    if (node->multitude == EACH_DESCRIPTOR)
        return posix_description_at(&process->posix.descriptors, number);
    const struct task *task = process_find_task(number);

    return number == process->posix.id || (task && task->process == process);
}

static int lower_from(int least, int best, int other)
{
    return other >= least && (best < 0 || other < best) ? other : best;
}

/*
 * The lowest number from `least` on that such a node has, or -1. It first tries one after another,
 * for as many steps as a look at all would take. So a listing's cost is not the square of its
 * length.
 */
static int number_from(const struct node *node, const struct subject *subject, int least)
{
    const struct process *process = subject->process;
    const bool lists_tasks = process && node->multitude == EACH_TASK;
    const int64_t end = node->multitude == EACH_PROCESS ? least + process_count_tasks()
                        : lists_tasks                   ? least + process->task_count
                        : process                       ? process->posix.descriptors.capacity
                                                        : linux_core_count();
    int best = -1;

    for (int number = least; number < end; number++) {
        if (has_number(node, subject, number))
            return number;
    }
    if (node->multitude == EACH_PROCESS) {
        FOR_EACH (process, each, &linux_processes, in_instance)
            best = lower_from(least, best, each->posix.id);
    } else if (lists_tasks) {
        best = lower_from(least, best, process->posix.id);
        FOR_EACH (task, each, &process->tasks, family.in_process)
            best = lower_from(least, best, each->id);
    }
    return best;
}

static union key key_in(union key key, const struct node *node, int64_t number)
{
    if (node->multitude == EACH_PROCESS || node->multitude == EACH_TASK) {
        key.id = number;
        key.is_task = node->multitude == EACH_TASK;
        while (node->multitude != EACH_PROCESS)
            node--;
    } else if (node->multitude) {
        key.number = number;
    }
    key.node = node - proc_layout;
    return key;
}

/* The number in the name, 0 if it needs none, or -1 if the node does not have that name. */
static int64_t match(const struct node *node, const struct subject *subject, struct name name)
{
    const size_t length = strlen(node->name);

    if (name.length < length || (name.length > length) != (node->multitude != JUST_ONE) ||
        memcmp(name.bytes, node->name, length))
        return -1;
    const int number = posix_number_in((struct name){name.bytes + length, name.length - length});

    if (number < 0 || !node->multitude)
        return number;
    /* As on Linux, a task has a folder beside the processes' that is not listed. */
    if (node->multitude == EACH_PROCESS && process_find_task(number))
        return number;
    return has_number(node, subject, number) ? number : -1;
}

static mode_t mode_of_link(const struct description *description)
{
    return S_IFLNK | S_IXUSR | (posix_is_for_reading(description) ? S_IRUSR : 0) |
           (posix_is_for_writing(description) ? S_IWUSR : 0);
}

static long generate(struct slot *slot, const struct node *node, union key key)
{
    struct subject subject;

    if (posix_generate(slot, key.bits, node->mode) < 0)
        return -ENOMEM;
    find_subject(key, &subject);
    slot->inode->user = subject.process ? subject.process->posix.user : 0;
    slot->inode->group = subject.process ? subject.process->posix.group : 0;
    if (!subject.process)
        return 0;
    if (node->multitude == EACH_DESCRIPTOR && S_ISLNK(node->mode))
        slot->inode->mode =
            mode_of_link(posix_description_at(&subject.process->posix.descriptors, subject.number));
    /* Some programs count a process's threads by the links of this folder. */
    if (node[1].multitude == EACH_TASK)
        slot->inode->links = 2 + subject.process->task_count;
    return 0;
}

static long look_up(struct slot *slot)
{
    const struct node *folder = proc_node_of(slot->folder);
    struct subject subject;

    if (!proc_find_subject(slot->folder, &subject))
        return -ENOENT;
    for (const struct node *node = folder; (node = next_in(folder, node, subject.is_task));) {
        const int64_t number = match(node, &subject, slot->name);

        if (number >= 0)
            return generate(slot, node, key_in(key_of(slot->folder), node, number));
    }
    return 0;
}

static bool list(const struct inode *inode, uint64_t position, struct listed *listed, char *room)
{
    const struct node *folder = proc_node_of(inode), *node = folder;
    struct subject subject;
    int64_t number = 0;

    if (position > FIRST_NUMBERED_POSITION + ID_LIMIT || !proc_find_subject(inode, &subject))
        return false;
    do
        node = next_in(folder, node, subject.is_task);
    while (node && !node->multitude && (uint64_t)(node - folder) + 1 < position);
    if (!node)
        return false;
    *listed = (struct listed){node->name, node - folder + 1, .mode = node->mode};
    if (node->multitude) {
        const size_t length = strlen(node->name);

        number = number_from(node, &subject,
                             position > FIRST_NUMBERED_POSITION ? position - FIRST_NUMBERED_POSITION
                                                                : 0);
        if (number < 0)
            return false;
        listed->position = FIRST_NUMBERED_POSITION + number;
        listed->name = memcpy((char *)posix_spell(number, room) - length, node->name, length);
    }
    listed->number =
        posix_generated_number(inode->system, key_in(key_of(inode), node, number).bits);
    return true;
}

long proc_write(const struct inode *inode, struct text *text)
{
    const struct node *node = proc_node_of(inode);
    struct subject subject;

    if (!proc_find_subject(inode, &subject))
        return -ESRCH;
    if (node->source == FROM_CONSTANT)
        text_print(text, "%s", node->constant);
    else if (node->source == FROM_NUMBER)
        text_print(text, "%ld\n", node->number);
    else
        node->write(text, &subject);
    return text->lacks_memory ? -ENOMEM : 0;
}

static long follow_text(struct inode *link, struct inode **target)
{
    struct text text = {0};
    long status = proc_write(link, &text);

    if (status == 0)
        status = posix_find_below(link->parent, text.bytes, target);
    posix_free(text.bytes);
    return status;
}

static long follow(struct inode *link, struct inode **target)
{
    const struct node *node = proc_node_of(link);
    struct subject subject;

    if (!node->follow)
        return follow_text(link, target);
    if (!proc_find_subject(link, &subject) || !subject.task)
        return -ENOENT;
    if (subject.process != current_process() && !posix_owns(link))
        return -EACCES;
    return node->follow(&subject, target);
}

static long read_link(struct inode *link, char *room)
{
    struct text text = {0};
    struct inode *target = NULL;
    long result = proc_node_of(link)->follow ? follow(link, &target) : proc_write(link, &text);

    if (target)
        text_add_path(&text, target);
    if (result == 0)
        result = text.lacks_memory               ? -ENOMEM
                 : text.length >= POSIX_MAX_PATH ? -ENAMETOOLONG
                                                 : (long)text.length;
    if (result > 0 && text.bytes)
        memcpy(room, text.bytes, result);
    posix_put_inode(target);
    posix_free(text.bytes);
    return result;
}

static const struct generator GENERATOR = {look_up, list, follow, read_link, proc_open};

struct inode *proc_make_top(const struct node *node, int system)
{
    return posix_generated_top(system, (union key){.node = node - proc_layout}.bits, &GENERATOR);
}
