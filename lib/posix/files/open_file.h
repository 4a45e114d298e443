/* A description of something in the file system, other than a named pipe or the console. */
#pragma once

#include "store/inode.h"

/* The C libraries' own names for the first three differ from the kernel's. */
enum {
    POSIX_ACCESS_MODE = 3,
    POSIX_LARGE_FILE = 0100000,
    POSIX_TEMPORARY = O_TMPFILE & ~O_DIRECTORY,
    POSIX_FLAGS_WITH_PATH = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    /* Those of open's that a description keeps. */
    POSIX_LASTING_FLAGS = POSIX_ACCESS_MODE | POSIX_FLAGS_WITH_PATH | O_APPEND | O_NONBLOCK |
                          O_SYNC | O_ASYNC | O_DIRECT | POSIX_LARGE_FILE | O_NOATIME |
                          POSIX_TEMPORARY,
};

struct open_file {
    struct description description;
    struct inode *inode; /* with a reference */
    bool is_writer;      /* it keeps the file from being run */
};

extern const struct description_kind posix_regular_kind, posix_folder_kind, posix_device_kind,
    posix_path_kind;

/* For a description of one of those kinds. */
static inline struct inode *posix_opened(const struct description *description)
{
    return CONTAINER_OF(description, struct open_file, description)->inode;
}

/* For any description. NULL if it is of nothing in the file system. */
struct inode *posix_inode_of(struct description *description);

/* An access mode of 3 allows neither. */
static inline bool posix_is_for_reading(const struct description *description)
{
    return !(description->flags & O_WRONLY);
}

static inline bool posix_is_for_writing(const struct description *description)
{
    return (description->flags + 1) & O_RDWR;
}

/* What those kinds have in common. */
void posix_describe_file(struct description *self, struct stat *status);
long posix_control_file(struct description *self, int command, long argument);
void posix_file_closed(struct description *self);
void posix_release_file(struct description *self);

#define POSIX_FILE_FUNCTIONS                                                                       \
    .describe = posix_describe_file, .fcntl = posix_control_file, .closed = posix_file_closed,     \
    .release = posix_release_file

/* Moves to `offset` from `base`. Returns the new position or -EINVAL. */
long posix_move_position(struct description *self, int64_t base, int64_t offset);

/* Truncates or extends a regular file, as its seals allow, and sets its times. */
long posix_truncate(struct inode *file, int64_t size);

/* So a call on a regular file is one step to any other on that file, although it gives way. */
#define POSIX_LATCHED(file, expression)                                                            \
    ({                                                                                             \
        struct posix_latch *latch = &(file)->content.latch;                                        \
                                                                                                   \
        posix_take_latch(latch);                                                                   \
        const long latched_result = (expression);                                                  \
                                                                                                   \
        posix_release_latch(latch);                                                                \
        latched_result;                                                                            \
    })
