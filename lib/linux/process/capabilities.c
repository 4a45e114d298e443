/* Linux's capabilities: the parts of root's rights. No file has any. */
#include <sys/prctl.h>

#include "credentials.h"
#include "lib/linux/calls.h"

/* Those that go with the user that counts for files. */
#define FILE_CAPABILITIES 0x10800021fULL

enum {
    NARROW_VERSION = 0x19980330,
    WIDE_VERSION = 0x20071026,
    PRESENT_VERSION = 0x20080522,
    SECURE_LOCKS = 0xaa,
};

struct header {
    uint32_t version;
    pid_t id;
};

/* A wide version has two, with the low bits first. */
struct half {
    uint32_t effective, permitted, inheritable;
};

bool process_is_capable(enum capability capability)
{
    return own_credentials()->effective >> capability & 1;
}

static bool has_root(const struct id_set *users)
{
    return !users->real || !users->effective || !users->saved;
}

void capabilities_follow_users(const struct id_set *before)
{
    struct credentials *own = own_credentials();

    if (own->secure_bits & SECURE_NO_FIXUP)
        return;
    if (has_root(before) && !has_root(&own->users)) {
        if (!(own->secure_bits & SECURE_KEEPS_CAPABILITIES))
            own->permitted = own->effective = 0;
        own->ambient = 0;
    }
    if (!before->effective != !own->users.effective)
        own->effective = own->users.effective ? 0 : own->permitted;
}

void capabilities_follow_file_user(uid_t before)
{
    struct credentials *own = own_credentials();

    if (own->secure_bits & SECURE_NO_FIXUP || !before == !own->users.for_files)
        return;
    own->effective &= ~FILE_CAPABILITIES;
    own->effective |= before ? own->permitted & FILE_CAPABILITIES : 0;
}

void capabilities_exec(bool changes_ids)
{
    struct credentials *own = own_credentials();
    const bool root_counts = !(own->secure_bits & SECURE_NO_ROOT);
    uint64_t roots = root_counts && has_root(&own->users) ? own->bounding | own->inheritable : 0;

    if (own->gains_nothing)
        roots &= own->permitted;
    if (changes_ids)
        own->ambient = 0;
    own->permitted = roots | own->ambient;
    own->effective = root_counts && !own->users.effective ? own->permitted : own->ambient;
    own->secure_bits &= ~SECURE_KEEPS_CAPABILITIES;
}

/* Returns how many bytes that version's sets have. For an unknown one it tells its own. */
static long load_header(struct header *header, struct header *callers)
{
    if (posix_copy_in(header, callers, sizeof *header) < 0)
        return -EFAULT;
    if (header->version == NARROW_VERSION)
        return sizeof(struct half);
    if (header->version == WIDE_VERSION || header->version == PRESENT_VERSION)
        return 2 * sizeof(struct half);
    header->version = PRESENT_VERSION;
    return posix_copy_out(callers, header, sizeof *header) < 0 ? -EFAULT : -EINVAL;
}

static long give_sets(struct header *callers_header, struct half *callers)
{
    struct header header;
    const long bytes = load_header(&header, callers_header);

    if (bytes < 0 || !callers)
        return callers || bytes == -EFAULT ? bytes : 0;
    const struct task *task = header.id ? process_find_task(header.id) : current_task();

    if (!task)
        return header.id < 0 ? -EINVAL : -ESRCH;
    const struct credentials *its = &task->family.credentials;
    const struct half halves[] = {
        {its->effective, its->permitted, its->inheritable},
        {its->effective >> 32, its->permitted >> 32, its->inheritable >> 32},
    };

    return posix_copy_out(callers, halves, bytes);
}

static uint64_t join(uint32_t low, uint32_t high)
{
    return ((uint64_t)high << 32 | low) & ALL_CAPABILITIES;
}

static long set_sets(struct header *callers_header, const struct half *callers)
{
    struct credentials *own = own_credentials();
    struct half halves[2] = {0};
    struct header header;
    const long bytes = load_header(&header, callers_header);

    if (bytes < 0)
        return bytes;
    if (header.id && header.id != current_task()->id)
        return -EPERM;
    if (posix_copy_in(halves, callers, bytes) < 0)
        return -EFAULT;
    const uint64_t effective = join(halves[0].effective, halves[1].effective);
    const uint64_t permitted = join(halves[0].permitted, halves[1].permitted);
    const uint64_t inheritable = join(halves[0].inheritable, halves[1].inheritable);
    const uint64_t may_add =
        own->bounding & (process_is_capable(CAP_SETPCAP) ? ALL_CAPABILITIES : own->permitted);

    if (inheritable & ~(own->inheritable | may_add) || permitted & ~own->permitted ||
        effective & ~permitted)
        return -EPERM;
    own->effective = effective;
    own->permitted = permitted;
    own->inheritable = inheritable;
    own->ambient &= permitted & inheritable;
    credentials_publish();
    return 0;
}

static long set_secure_bits(uint64_t bits)
{
    struct credentials *own = own_credentials();
    const unsigned locks = own->secure_bits & SECURE_LOCKS;

    if (bits > UINT8_MAX || (bits ^ own->secure_bits) & (locks | locks >> 1))
        return -EPERM;
    own->secure_bits = bits;
    return 0;
}

static long control_ambient(uint64_t operation, uint64_t capability)
{
    struct credentials *own = own_credentials();

    if (capability > LAST_CAPABILITY || (operation == PR_CAP_AMBIENT_CLEAR_ALL && capability))
        return -EINVAL;
    const uint64_t bit = 1ULL << capability;

    switch (operation) {
    case PR_CAP_AMBIENT_IS_SET:
        return !!(own->ambient & bit);
    case PR_CAP_AMBIENT_RAISE:
        if (!(own->permitted & own->inheritable & bit) || own->secure_bits & SECURE_NO_AMBIENT)
            return -EPERM;
        own->ambient |= bit;
        return 0;
    case PR_CAP_AMBIENT_LOWER:
    case PR_CAP_AMBIENT_CLEAR_ALL:
        own->ambient &= operation == PR_CAP_AMBIENT_LOWER ? ~bit : 0;
        return 0;
    default:
        return -EINVAL;
    }
}

long capabilities_control(int option, uint64_t first, uint64_t second, uint64_t rest)
{
    struct credentials *own = own_credentials();

    switch (option) {
    case PR_CAPBSET_READ:
        return first > LAST_CAPABILITY ? -EINVAL : (long)(own->bounding >> first & 1);
    case PR_CAPBSET_DROP:
        if (!process_is_capable(CAP_SETPCAP))
            return -EPERM;
        if (first > LAST_CAPABILITY)
            return -EINVAL;
        own->bounding &= ~(1ULL << first);
        return 0;
    case PR_GET_KEEPCAPS:
        return !!(own->secure_bits & SECURE_KEEPS_CAPABILITIES);
    case PR_SET_KEEPCAPS:
        return first > 1 ? -EINVAL
                         : set_secure_bits((own->secure_bits & ~SECURE_KEEPS_CAPABILITIES) |
                                           (first ? SECURE_KEEPS_CAPABILITIES : 0));
    case PR_GET_SECUREBITS:
        return own->secure_bits;
    case PR_SET_SECUREBITS:
        return process_is_capable(CAP_SETPCAP) ? set_secure_bits(first) : -EPERM;
    case PR_GET_NO_NEW_PRIVS:
        return first || second || rest ? -EINVAL : own->gains_nothing;
    case PR_SET_NO_NEW_PRIVS:
        if (first != 1 || second || rest)
            return -EINVAL;
        own->gains_nothing = true;
        return 0;
    case PR_CAP_AMBIENT:
        return rest ? -EINVAL : control_ambient(first, second);
    default:
        return -EINVAL;
    }
}

POSIX_CALL(capget, give_sets((struct header *)a, (struct half *)b));
POSIX_CALL(capset, set_sets((struct header *)a, (const struct half *)b));
