#include "names.h"

#include <unistd.h>

#include "extension.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "socket_files.h"
#include "walk.h"

static bool is_device(mode_t mode)
{
    return S_ISCHR(mode) || S_ISBLK(mode);
}

long posix_create(struct slot *slot, mode_t mode, const char *target)
{
    const long status = posix_may_change_names(slot->folder);

    if (status < 0)
        return status;
    if (is_device(mode) && !posix_is_privileged())
        return -EPERM;
    if (posix_prepare_to_fill(slot) < 0)
        return -ENOSPC;
    struct inode *inode = posix_new_inode(mode, target);

    if (!inode)
        return -ENOSPC;
    posix_inherit(inode, slot->folder);
    posix_fill_slot(slot, inode);
    posix_note_modification(slot->folder);
    posix_notice_name(slot, inode, IN_CREATE);
    slot->inode = inode;
    return 0;
}

/* For a place that has been walked. */
static long find_free(struct place *place, bool is_for_folder)
{
    const long status = posix_look_at_end(place);

    if (status < 0)
        return status;
    return place->slot.inode ? -EEXIST : place->has_last_slash && !is_for_folder ? -ENOENT : 0;
}

static long create_at(struct place *place, mode_t mode, const char *target)
{
    const long status = find_free(place, S_ISDIR(mode));

    return status < 0 ? status : posix_create(&place->slot, mode, target);
}

static long make(int at, const char *callers, mode_t mode, const char *target, uint32_t device)
{
    struct place place = {0};
    long status = posix_reach_folder(&place, at, callers);

    if (status == 0)
        status = create_at(&place, mode, target);
    if (status == 0 && is_device(mode))
        place.slot.inode->device = device;
    posix_leave(&place);
    return status;
}

static long make_folder(int at, const char *callers, mode_t mode)
{
    return make(at, callers, S_IFDIR | (mode & (S_ISVTX | 0777)), NULL, 0);
}

static long make_node(int at, const char *callers, uint16_t mode, uint32_t device)
{
    if (!(mode & S_IFMT))
        mode |= S_IFREG;
    if (S_ISREG(mode) || S_ISFIFO(mode) || S_ISSOCK(mode) || is_device(mode))
        return make(at, callers, mode, NULL, device);
    return S_ISDIR(mode) ? -EPERM : -EINVAL;
}

static long make_symbolic_link(const char *callers_target, int at, const char *callers)
{
    struct place target = {0};
    long status = posix_load_path(&target, callers_target, 0);

    if (status == 0)
        status = make(at, callers, S_IFLNK | 0777, target.path, 0);
    posix_leave(&target);
    return status;
}

static long link_into(struct slot *slot, struct inode *file)
{
    if (posix_is_foreign(file) || file->system != slot->folder->system)
        return -EXDEV;
    const long status = posix_may_change_names(slot->folder);

    if (status < 0)
        return status;
    if (S_ISDIR(file->mode))
        return -EPERM;
    if (!file->links && !file->is_linkable)
        return -ENOENT;
    if (file->links == UINT32_MAX)
        return -EMLINK;
    if (posix_prepare_to_fill(slot) < 0 || posix_keep(file) < 0)
        return -ENOSPC;
    posix_fill_slot(slot, file);
    file->is_linkable = false;
    posix_note_change(file);
    posix_note_modification(slot->folder);
    posix_notice_name(slot, file, IN_CREATE);
    return 0;
}

static long link_file(struct inode *file, int at, const char *callers)
{
    struct place place = {0};
    long status = posix_reach_folder(&place, at, callers);

    if (status == 0)
        status = find_free(&place, false);
    if (status == 0)
        status = link_into(&place.slot, file);
    posix_leave(&place);
    return status;
}

static long make_link(int from_at, const char *from, int to_at, const char *to, int flags)
{
    if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    return POSIX_WITH_PATH(from_at, from,
                           flags & AT_SYMLINK_FOLLOW ? flags : flags | AT_SYMLINK_NOFOLLOW,
                           link_file(file, to_at, to));
}

static long may_remove(struct place *place, bool wants_folder)
{
    if (place->ending != ENDS_IN_NAME && !wants_folder)
        return -EISDIR;
    if (place->ending != ENDS_IN_NAME)
        return place->ending == ENDS_IN_DOT    ? -EINVAL
               : place->ending == ENDS_AT_ROOT ? -EBUSY
                                               : -ENOTEMPTY;
    long status = posix_look_at_end(place);
    const struct inode *inode = place->slot.inode;

    if (status < 0 || !inode)
        return status < 0 ? status : -ENOENT;
    if (place->has_last_slash && !wants_folder)
        return S_ISDIR(inode->mode) ? -EISDIR : -ENOTDIR;
    status = posix_may_take_name(place->slot.folder, inode);
    if (status < 0)
        return status;
    if (S_ISDIR(inode->mode) != wants_folder)
        return wants_folder ? -ENOTDIR : -EISDIR;
    return wants_folder && inode->size ? -ENOTEMPTY : posix_prepare_to_clear(&place->slot);
}

static long remove_name(int at, const char *callers, int flags)
{
    struct place place = {0};
    long status = flags & ~AT_REMOVEDIR ? -EINVAL : posix_reach_folder(&place, at, callers);

    if (status == 0)
        status = may_remove(&place, flags);
    if (status == 0) {
        posix_clear_slot(&place.slot);
        posix_note_change(place.slot.inode);
        posix_note_modification(place.slot.folder);
        posix_notice_name(&place.slot, place.slot.inode, IN_DELETE);
    }
    posix_leave(&place);
    return status;
}

long posix_create_socket_file(const char *path, uint64_t *identity)
{
    struct place place = {.path = path};
    long status = posix_walk(&place, AT_FDCWD);

    if (status == 0)
        status = create_at(&place, S_IFSOCK | 0777, NULL);
    if (status == 0)
        *identity = place.slot.inode->identity.number;
    posix_leave(&place);
    return status;
}

long posix_find_socket_file(const char *path, uint64_t *identity)
{
    struct place place = {.path = path};
    long status = posix_walk(&place, AT_FDCWD);

    if (status == 0)
        status = posix_arrive(&place, true);
    if (status == 0)
        status = posix_may(place.slot.inode, W_OK);
    if (status == 0 && !S_ISSOCK(place.slot.inode->mode))
        status = -ECONNREFUSED;
    if (status == 0)
        *identity = place.slot.inode->identity.number;
    posix_leave(&place);
    return status;
}

POSIX_CALL(mkdir, make_folder(AT_FDCWD, (char *)a, b));
POSIX_CALL(mkdirat, make_folder((int)a, (char *)b, c));
POSIX_CALL(mknod, make_node(AT_FDCWD, (char *)a, b, c));
POSIX_CALL(mknodat, make_node((int)a, (char *)b, c, d));
POSIX_CALL(symlink, make_symbolic_link((char *)a, AT_FDCWD, (char *)b));
POSIX_CALL(symlinkat, make_symbolic_link((char *)a, (int)b, (char *)c));
POSIX_CALL(link, make_link(AT_FDCWD, (char *)a, AT_FDCWD, (char *)b, 0));
POSIX_CALL(linkat, make_link((int)a, (char *)b, (int)c, (char *)d, (int)e));
POSIX_CALL(unlink, remove_name(AT_FDCWD, (char *)a, 0));
POSIX_CALL(unlinkat, remove_name((int)a, (char *)b, (int)c));
POSIX_CALL(rmdir, remove_name(AT_FDCWD, (char *)a, AT_REMOVEDIR));
