/* The links of /proc. */
#include <errno.h>

#include "contents.h"
#include "lib/posix/files/store/root.h"
#include "lib/posix/files/walk.h"

void write_self(struct text *text, const struct subject *subject)
{
    (void)subject;
    text_print(text, "%d", posix_current()->id);
}

void write_thread_self(struct text *text, const struct subject *subject)
{
    (void)subject;
    text_print(text, "%d/task/%d", posix_current()->id, current_task()->id);
}

static long give(struct inode *inode, struct inode **target)
{
    *target = inode ? posix_hold_inode(inode) : NULL;
    return inode ? 0 : -ENOENT;
}

long follow_program(const struct subject *subject, struct inode **target)
{
    return give(subject->process->program, target);
}

long follow_folder(const struct subject *subject, struct inode **target)
{
    struct inode *folder = subject->process->posix.folder;

    return give(folder ? folder : posix_root(), target);
}

long follow_root(const struct subject *subject, struct inode **target)
{
    struct inode *root = subject->process->posix.root;

    return give(root ? root : posix_root(), target);
}

long follow_descriptor(const struct subject *subject, struct inode **target)
{
    struct description *description =
        posix_description_at(&subject->process->posix.descriptors, subject->number);

    return description ? posix_find_described(description, target) : -ENOENT;
}
