/* rename, which checks in Linux's order and then does all of its work or none. */
#include <unistd.h>

#include "extension.h"
#include "lib/posix/core/calls.h"
#include "walk.h"

enum {
    NO_REPLACING = 1,
    EXCHANGING = 2,
};

static long find_both(struct place *from, struct place *to, unsigned flags)
{
    if (from->slot.folder->system != to->slot.folder->system)
        return -EXDEV;
    if (from->ending != ENDS_IN_NAME)
        return -EBUSY;
    if (to->ending != ENDS_IN_NAME)
        return flags == NO_REPLACING ? -EEXIST : -EBUSY;
    long status = posix_look_at_end(from);

    if (status == 0)
        status = from->slot.inode ? posix_look_at_end(to) : -ENOENT;
    if (status < 0)
        return status;
    const struct inode *source = from->slot.inode, *target = to->slot.inode;

    if (flags == NO_REPLACING && target)
        return -EEXIST;
    if (flags == EXCHANGING && !target)
        return -ENOENT;
    if ((to->has_last_slash && !S_ISDIR((flags == EXCHANGING ? target : source)->mode)) ||
        (from->has_last_slash && !S_ISDIR(source->mode)))
        return -ENOTDIR;
    if (from->slot.folder == to->slot.folder)
        return 0;
    if (posix_lies_in(to->slot.folder, source))
        return -EINVAL;
    if (posix_lies_in(from->slot.folder, target))
        return flags == EXCHANGING ? -EINVAL : -ENOTEMPTY;
    return 0;
}

/* A folder that changes its parent has its ".." rewritten. */
static bool may_move(const struct slot *from, const struct slot *to)
{
    return from->folder == to->folder || !S_ISDIR(from->inode->mode) ||
           posix_may(from->inode, W_OK) == 0;
}

static long may_rename(const struct slot *from, const struct slot *to, bool exchanges)
{
    const bool replaces = to->inode && !exchanges;
    long status = posix_may_take_name(from->folder, from->inode);

    if (status == 0)
        status = to->inode ? posix_may_take_name(to->folder, to->inode)
                           : posix_may_change_names(to->folder);
    if (status < 0)
        return status;
    if (replaces && S_ISDIR(from->inode->mode) != S_ISDIR(to->inode->mode))
        return S_ISDIR(from->inode->mode) ? -ENOTDIR : -EISDIR;
    if (!may_move(from, to) || (exchanges && !may_move(to, from)))
        return -EACCES;
    return replaces && S_ISDIR(to->inode->mode) && to->inode->size ? -ENOTEMPTY : 0;
}

static void announce(const struct slot *from, const struct slot *to)
{
    posix_notice_name(from, from->inode, IN_MOVED_FROM);
    posix_notice_name(to, from->inode, IN_MOVED_TO);
}

static long move(struct slot *from, struct slot *to, bool exchanges)
{
    if (posix_prepare_to_fill(to) < 0 || posix_keep(from->inode) < 0 ||
        (exchanges ? posix_prepare_to_fill(from) < 0 || posix_keep(to->inode) < 0
                   : posix_prepare_to_clear(from) < 0))
        return -ENOSPC;
    if (exchanges && !S_ISDIR(to->inode->mode))
        posix_name_inode(to->inode, NULL, NULL); /* so that it takes on the new one */
    if (exchanges)
        posix_fill_slot(from, to->inode);
    else
        posix_clear_slot(from);
    posix_fill_slot(to, from->inode);
    posix_note_change(from->inode);
    if (to->inode)
        posix_note_change(to->inode);
    posix_note_modification(from->folder);
    posix_note_modification(to->folder);
    announce(from, to);
    if (exchanges)
        announce(to, from);
    else if (to->inode)
        posix_notice_name(to, to->inode, 0);
    return 0;
}

static long rename_at(int from_at, const char *from_path, int to_at, const char *to_path,
                      unsigned flags)
{
    struct place from = {0}, to = {0};
    long status = flags > EXCHANGING ? -EINVAL : posix_reach_folder(&from, from_at, from_path);

    if (status == 0)
        status = posix_reach_folder(&to, to_at, to_path);
    if (status == 0)
        status = find_both(&from, &to, flags);
    if (status == 0 && from.slot.inode != to.slot.inode) {
        status = may_rename(&from.slot, &to.slot, flags == EXCHANGING);
        if (status == 0)
            status = move(&from.slot, &to.slot, flags == EXCHANGING);
    }
    posix_leave(&from);
    posix_leave(&to);
    return status;
}

POSIX_CALL(rename, rename_at(AT_FDCWD, (char *)a, AT_FDCWD, (char *)b, 0));
POSIX_CALL(renameat, rename_at((int)a, (char *)b, (int)c, (char *)d, 0));
POSIX_CALL(renameat2, rename_at((int)a, (char *)b, (int)c, (char *)d, e));
