/* Who the running task is, and what it may do. */
#pragma once

#include "lib/linux/task.h"

enum {
    /* Each is followed by a bit that locks it. */
    SECURE_NO_ROOT = 1 << 0,
    SECURE_NO_FIXUP = 1 << 2,
    SECURE_KEEPS_CAPABILITIES = 1 << 4,
    SECURE_NO_AMBIENT = 1 << 6,
};

#define ALL_CAPABILITIES ((2ULL << LAST_CAPABILITY) - 1)

static inline struct credentials *own_credentials(void)
{
    return &current_task()->family.credentials;
}

/* users.c. For a new program in that file. Returns whether it has more rights than its real user.
 */
bool credentials_exec(const struct inode *program);
/* After any change to the running task's: makes them the process's. */
void credentials_publish(void);

/* capabilities.c. These follow a change of the running task's users, as Linux's rules have it. */
void capabilities_follow_users(const struct id_set *before);
void capabilities_follow_file_user(uid_t before);
void capabilities_exec(bool changes_ids);
/* The options of prctl that are about capabilities. Any other gives -EINVAL. */
long capabilities_control(int option, uint64_t first, uint64_t second, uint64_t rest);
