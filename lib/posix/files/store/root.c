#include "root.h"

#include <errno.h>
#include <string.h>

#include "folder.h"
#include "lib/posix/core/process.h"

/* Each gives way to whatever the archives have at its path. */
static const struct standard_file {
    char path[14];
    char target[10];
    uint16_t mode, device;
} standard_files[] = {
    {"tmp", "", S_IFDIR | 01777, 0},
    {"dev/shm", "", S_IFDIR | 01777, 0},
    {"dev/null", "", S_IFCHR | 0666, DEVICE_NULL},
    {"dev/zero", "", S_IFCHR | 0666, DEVICE_ZERO},
    {"dev/full", "", S_IFCHR | 0666, DEVICE_FULL},
    {"dev/random", "", S_IFCHR | 0666, DEVICE_RANDOM},
    {"dev/urandom", "", S_IFCHR | 0666, DEVICE_URANDOM},
    {"dev/tty", "", S_IFCHR | 0666, DEVICE_TTY},
    {"dev/console", "", S_IFCHR | 0600, DEVICE_CONSOLE},
    {"dev/fd", "", S_IFDIR | 0500, 0},
    {"dev/stdin", "fd/0", S_IFLNK | 0777, 0},
    {"dev/stdout", "fd/1", S_IFLNK | 0777, 0},
    {"dev/stderr", "fd/2", S_IFLNK | 0777, 0},
    /* musl goes this way for fchmodat and for descriptors with O_PATH. */
    {"proc/self/fd", "/dev/fd", S_IFLNK | 0777, 0},
};

enum {
    PLAIN_FOLDER = S_IFDIR | 0755,
};

static struct inode *root;
/* The mounts and then the standard files. After a lack of memory, the next call goes on from here.
 */
static uint64_t planted;

/* Takes over the reference to the inode, which may be NULL for want of memory. */
static long fill(struct slot *slot, struct inode *inode)
{
    if (!inode || posix_prepare_to_fill(slot) < 0 || posix_keep(inode) < 0) {
        posix_put_inode(inode);
        return -ENOMEM;
    }
    posix_fill_slot(slot, inode);
    slot->inode = inode;
    return 0;
}

/* Takes over the reference too. It makes missing folders, and replaces nothing. */
static long plant(const char *path, struct inode *inode)
{
    struct inode *folder = posix_hold_inode(root);
    long status = inode ? 0 : -ENOMEM;

    while (status == 0 && *path && S_ISDIR(folder->mode)) {
        struct slot slot = {.folder = folder, .name = {path, strcspn(path, "/")}};

        path += slot.name.length + (path[slot.name.length] == '/');
        status = posix_look_up(&slot);
        if (status == 0 && !slot.inode)
            status =
                fill(&slot, *path ? posix_new_inode(PLAIN_FOLDER, NULL) : posix_hold_inode(inode));
        folder = status == 0 ? posix_hold_inode(slot.inode) : NULL;
        posix_leave_slot(&slot);
    }
    posix_put_inode(folder);
    posix_put_inode(inode);
    return status;
}

static const char *path_of_mount(uint64_t index)
{
    return (const char *)archive_at(janus_mounts(), janus_mounts()->mounts[index].path) + 1;
}

/* It has no name yet. */
static struct inode *top_of_mount(uint64_t index)
{
    const struct archive *archive =
        archive_at(janus_mounts(), janus_mounts()->mounts[index].archive);
    struct inode *top = posix_archived_inode(archive, (index + 1) << 32 | ARCHIVE_ROOT);

    if (top)
        top->links--;
    return top;
}

static struct inode *make_standard(const struct standard_file *file)
{
    struct inode *inode = posix_new_inode(file->mode, *file->target ? file->target : NULL);

    if (inode && file->device)
        inode->device = file->device;
    if (inode && !strcmp(file->path, "dev/fd"))
        inode->folder.lists_descriptors = true;
    return inode;
}

static struct inode *make_root(void)
{
    uint64_t index = 0;

    while (index < janus_mounts()->count && *path_of_mount(index))
        index++;
    struct inode *top =
        index < janus_mounts()->count ? top_of_mount(index) : posix_new_inode(PLAIN_FOLDER, NULL);

    if (top)
        top->links++;
    return top;
}

static long plant_next(uint64_t mounts)
{
    if (planted >= mounts) {
        const struct standard_file *file = &standard_files[planted - mounts];

        return plant(file->path, make_standard(file));
    }
    return *path_of_mount(planted) ? plant(path_of_mount(planted), top_of_mount(planted)) : 0;
}

struct inode *posix_root(void)
{
    const uint64_t mounts = janus_mounts()->count;

    if (!root && !(root = make_root()))
        return NULL;
    for (; planted < mounts + sizeof(standard_files) / sizeof(*standard_files); planted++) {
        if (plant_next(mounts) < 0)
            return NULL;
    }
    return root;
}

void posix_forget_files(void)
{
    posix_free_inodes();
    posix_current()->folder = root = NULL;
    planted = 0;
}
