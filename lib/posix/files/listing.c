/* An open folder. Its position is 0 for ".", 1 for "..", and then that of a name. */
#include <string.h>
#include <unistd.h>

#include "extension.h"
#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "open_file.h"
#include "store/generated.h"

enum {
    TYPE_SHIFT = 12, /* from st_mode to d_type */
};

/* Linux's struct linux_dirent64. */
struct record {
    uint64_t number;
    int64_t next_position;
    uint16_t bytes;
    uint8_t type;
    char name[POSIX_MAX_NAME + 6];
};

static long read_folder(struct description *self, struct transfer *into, int64_t *position)
{
    (void)self, (void)into, (void)position;
    return -EISDIR;
}

static long seek_folder(struct description *self, int64_t offset, int whence)
{
    if (whence != SEEK_SET && whence != SEEK_CUR)
        return -EINVAL;
    return posix_move_position(self, whence == SEEK_CUR ? self->position : 0, offset);
}

const struct description_kind posix_folder_kind = {
    POSIX_FILE_FUNCTIONS,
    .read = read_folder,
    .seek = seek_folder,
};

static bool list(const struct inode *folder, uint64_t position, struct listed *listed, char *room)
{
    if (position >= POSIX_FIRST_POSITION)
        return folder->generator ? folder->generator->list(folder, position, listed, room)
                                 : posix_list_from(folder, position, listed);
    if (position && folder->parent)
        folder = folder->parent;
    *listed = (struct listed){position ? ".." : ".", position, folder->identity.number, S_IFDIR};
    return true;
}

static long give_record(const struct listed *listed, char *callers, size_t room)
{
    const size_t length = strlen(listed->name);
    struct record record = {.number = listed->number,
                            .next_position = (int64_t)listed->position + 1,
                            .bytes = (offsetof(struct record, name) + length + 8) / 8 * 8,
                            .type = listed->mode >> TYPE_SHIFT};

    if (record.bytes > room)
        return -EINVAL;
    memcpy(record.name, listed->name, length);
    return posix_copy_out(callers, &record, record.bytes) < 0 ? -EFAULT : record.bytes;
}

static long give_names(struct description *self, char *callers, unsigned room)
{
    char name[POSIX_GENERATED_NAME_BYTES];
    long done = 0;

    if (self->kind != &posix_folder_kind)
        return -ENOTDIR;
    struct inode *folder = posix_opened(self);

    if (!posix_has_name(folder))
        return -ENOENT;
    if (!(self->flags & O_NOATIME))
        posix_note_access(folder);
    posix_notice(folder, IN_ACCESS);
    for (struct listed listed; list(folder, self->position, &listed, name);) {
        const long bytes = give_record(&listed, callers + done, room - done);

        if (bytes < 0)
            return done ? done : bytes;
        done += bytes;
        self->position = (int64_t)listed.position + 1;
    }
    return done;
}

POSIX_CALL(getdents64, POSIX_WITH(posix_get((int)a), give_names(it, (char *)b, c)));
