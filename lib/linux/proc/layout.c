#include "contents.h"

#define FOLDER(depth, name)                                                                        \
    {                                                                                              \
        name, depth, JUST_ONE, S_IFDIR | 0555, NULL, NULL,                                         \
        {                                                                                          \
            NULL                                                                                   \
        }                                                                                          \
    }

const struct node proc_layout[] = {
    FOLDER(0, "proc"),
    {"self", 1, .mode = S_IFLNK | 0777, .write = write_self},
    {"thread-self", 1, .mode = S_IFLNK | 0777, .write = write_thread_self},
    {"", 1, EACH_PROCESS, .mode = S_IFDIR | 0555},
    {"exe", 2, .mode = S_IFLNK | 0777, .follow = follow_program},
    {"cwd", 2, .mode = S_IFLNK | 0777, .follow = follow_folder},
    {"root", 2, .mode = S_IFLNK | 0777, .follow = follow_root},
    FOLDER(2, "fd"),
    {"", 3, EACH_DESCRIPTOR, S_IFLNK | 0700, .follow = follow_descriptor},
    FOLDER(0, "sys"),
    {0},
};
