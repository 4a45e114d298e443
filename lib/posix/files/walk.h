/*
 * From paths to files. Nothing here waits or recurses, and only a long path takes memory. A path is
 * loaded, walked as far as its last name, and then looked up or followed.
 */
#pragma once

#include "permissions.h"
#include "store/folder.h"

enum ending {
    ENDS_IN_NAME,
    ENDS_IN_DOT,
    ENDS_IN_DOT_DOT,
    ENDS_AT_ROOT,
};

/* It must be left in the end, whatever failed. */
struct place {
    struct slot slot;
    enum ending ending;
    bool has_last_slash;
    uint8_t links_followed;
    const char *path;
    char *long_path;
    char short_path[128];
};

/* It may be empty only with AT_EMPTY_PATH in `flags`. */
long posix_load_path(struct place *place, const char *callers, int flags);

/* Sets the slot's folder and name. A relative path starts from the descriptor `at`. */
long posix_walk(struct place *place, int at);

/* Both of those. */
long posix_reach_folder(struct place *place, int at, const char *callers);

/* Sets the slot's inode, or leaves it NULL if the name is free. */
long posix_look_at_end(struct place *place);

/* Goes on from the symbolic link that is the slot's inode, as posix_walk does. */
long posix_follow(struct place *place);

/* A generated link is followed by this instead, which makes the slot's inode its target. */
long posix_jump(struct place *place);

/* Looks at the end, and follows links until it has a file. */
long posix_arrive(struct place *place, bool follows);

void posix_leave(struct place *place);

/*
 * These give a reference. `flags` may have AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. A descriptor of
 * something that has no file, such as a pipe, gives a foreign inode.
 */
long posix_find(int at, const char *callers, int flags, struct inode **found);
long posix_find_open(int descriptor, bool takes_paths, struct inode **found);
/* For a path in the layer's memory. */
long posix_find_below(struct inode *folder, const char *path, struct inode **found);
long posix_find_described(struct description *description, struct inode **found);

/* The value of an expression about `file`, which one of those finds; or that one's error. */
#define POSIX_WITH_FOUND(finding, expression)                                                      \
    ({                                                                                             \
        struct inode *file = NULL;                                                                 \
        long outcome_ = (finding);                                                                 \
        if (outcome_ == 0)                                                                         \
            outcome_ = (expression);                                                               \
        posix_put_inode(file);                                                                     \
        outcome_;                                                                                  \
    })
#define POSIX_WITH_PATH(at, callers, flags, expression)                                            \
    POSIX_WITH_FOUND(posix_find((int)(at), (const char *)(callers), (int)(flags), &file),          \
                     expression)
#define POSIX_WITH_OPEN(descriptor, expression)                                                    \
    POSIX_WITH_FOUND(posix_find_open((int)(descriptor), false, &file), expression)
