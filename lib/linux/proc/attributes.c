/* They lie beside the inodes, since few files have any. Only names that mean nothing to Linux work.
 */
#include "attributes.h"

#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/linux/calls.h"
#include "lib/linux/process.h"
#include "lib/posix/files/extension.h"
#include "lib/posix/files/store/room.h"
#include "lib/posix/files/walk.h"

enum {
    NAME_BYTES = 256,    /* with the final zero */
    MAX_BYTES = 1 << 16, /* of a value, and of all the names of a file */
};

struct attribute {
    struct attribute *next;
    uint32_t name_bytes, value_bytes;
    char name[]; /* and then the value */
};

struct attributes {
    struct numbered file;
    struct attribute *first;
    uint32_t name_bytes;
};

/* A call's arguments. */
struct request {
    const char *callers_name;
    char *callers;
    size_t bytes;
    int flags;
    char name[NAME_BYTES];
};

static struct tree_node *all_attributes;

static struct attributes *attributes_of(const struct inode *file)
{
    struct numbered *found = posix_numbered_find(all_attributes, file->identity.number);

    return found ? CONTAINER_OF(found, struct attributes, file) : NULL;
}

/* Where that attribute is, or else the list's end. */
static struct attribute **place_of(struct attributes *attributes, const char *name)
{
    struct attribute **link = &attributes->first;

    while (*link && strcmp((*link)->name, name))
        link = &(*link)->next;
    return link;
}

static struct attribute *find(const struct inode *file, const char *name)
{
    struct attributes *attributes = attributes_of(file);

    return attributes ? *place_of(attributes, name) : NULL;
}

static void take_out(struct attributes *attributes, struct attribute **link)
{
    struct attribute *attribute = *link;

    *link = attribute->next;
    attributes->name_bytes -= attribute->name_bytes;
    posix_free_record(attribute);
}

void attributes_forget(const struct inode *file)
{
    struct attributes *attributes = attributes_of(file);

    if (!attributes)
        return;
    while (attributes->first)
        take_out(attributes, &attributes->first);
    posix_numbered_remove(&all_attributes, &attributes->file);
    posix_free_record(attributes);
}

/* What follows the prefix, or NULL. */
static const char *after(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) ? NULL : name + strlen(prefix);
}

/* Loads the name, and checks `access`, which is R_OK or W_OK. */
static long admit(const struct inode *file, struct request *request, int access)
{
    const long length = posix_copy_string_in(request->name, request->callers_name, NAME_BYTES);
    const long refusal = access == W_OK ? -EPERM : -ENODATA;

    if (length <= 0)
        return length == -EFAULT ? -EFAULT : -ERANGE;
    const char *trusted = after(request->name, "trusted."), *user = after(request->name, "user.");

    if (user ? !S_ISREG(file->mode) && !S_ISDIR(file->mode)
             : trusted && !process_is_capable(CAP_SYS_ADMIN))
        return refusal;
    if (user && access == W_OK && S_ISDIR(file->mode) && file->mode & S_ISVTX && !posix_owns(file))
        return -EPERM;
    if (user && posix_may(file, access) < 0)
        return -EACCES;
    if ((!user && !trusted) || posix_is_foreign(file) || file->system != SYSTEM_FILES)
        return -EOPNOTSUPP;
    return *(user ? user : trusted) ? 0 : -EINVAL;
}

static long get(struct inode *file, struct request *request)
{
    const long status = admit(file, request, R_OK);
    const struct attribute *found = status == 0 ? find(file, request->name) : NULL;

    if (!found)
        return status < 0 ? status : -ENODATA;
    if (request->bytes && request->bytes < found->value_bytes)
        return -ERANGE;
    if (request->bytes &&
        posix_copy_out(request->callers, found->name + found->name_bytes, found->value_bytes) < 0)
        return -EFAULT;
    return found->value_bytes;
}

static long note_change(struct inode *file)
{
    posix_note_change(file);
    posix_notice(file, IN_ATTRIB);
    return 0;
}

static struct attributes *make_attributes(struct inode *file)
{
    struct attributes *attributes = attributes_of(file);

    if (!attributes && posix_keep(file) == 0 &&
        (attributes = posix_allocate_record(sizeof(*attributes)))) {
        attributes->file.number = file->identity.number;
        posix_numbered_add(&all_attributes, &attributes->file);
    }
    return attributes;
}

static long store(struct inode *file, const struct request *request)
{
    struct attributes *attributes = make_attributes(file);
    const size_t name_bytes = strlen(request->name) + 1;
    struct attribute **link = attributes ? place_of(attributes, request->name) : NULL;
    struct attribute *fresh =
        link && (*link || attributes->name_bytes + name_bytes <= MAX_BYTES)
            ? posix_allocate_record(sizeof(*fresh) + name_bytes + request->bytes)
            : NULL;

    if (!fresh)
        return -ENOSPC;
    if (posix_copy_in(fresh->name + name_bytes, request->callers, request->bytes) < 0) {
        posix_free_record(fresh);
        return -EFAULT;
    }
    if (*link)
        take_out(attributes, link);
    fresh->next = *link;
    fresh->name_bytes = name_bytes;
    fresh->value_bytes = request->bytes;
    memcpy(fresh->name, request->name, name_bytes);
    attributes->name_bytes += name_bytes;
    *link = fresh;
    return note_change(file);
}

static long set(struct inode *file, struct request *request)
{
    const long status = request->flags & ~(XATTR_CREATE | XATTR_REPLACE) ? -EINVAL
                        : request->bytes > MAX_BYTES                     ? -E2BIG
                                                     : admit(file, request, W_OK);

    if (status < 0)
        return status;
    const bool exists = find(file, request->name);

    if (request->flags & (exists ? XATTR_CREATE : XATTR_REPLACE))
        return exists ? -EEXIST : -ENODATA;
    return store(file, request);
}

static long discard(struct inode *file, struct request *request)
{
    const long status = admit(file, request, W_OK);
    struct attributes *attributes = status == 0 ? attributes_of(file) : NULL;
    struct attribute **link = attributes ? place_of(attributes, request->name) : NULL;

    if (!link || !*link)
        return status < 0 ? status : -ENODATA;
    take_out(attributes, link);
    return note_change(file);
}

static long list(const struct inode *file, char *callers, size_t room)
{
    const struct attributes *attributes = attributes_of(file);
    size_t done = 0;

    for (const struct attribute *each = attributes ? attributes->first : NULL; each;
         each = each->next) {
        if (after(each->name, "trusted.") && !process_is_capable(CAP_SYS_ADMIN))
            continue;
        if (room && done + each->name_bytes > room)
            return -ERANGE;
        if (room && posix_copy_out(callers + done, each->name, each->name_bytes) < 0)
            return -EFAULT;
        done += each->name_bytes;
    }
    return (long)done;
}

#define REQUEST (&(struct request){(char *)b, (char *)c, d, (int)e, ""})
#define ATTRIBUTE_CALLS(name, result)                                                              \
    POSIX_CALL(name, POSIX_WITH_PATH(AT_FDCWD, a, 0, result));                                     \
    POSIX_CALL(l##name, POSIX_WITH_PATH(AT_FDCWD, a, AT_SYMLINK_NOFOLLOW, result));                \
    POSIX_CALL(f##name, POSIX_WITH_OPEN(a, result))

ATTRIBUTE_CALLS(getxattr, get(file, REQUEST));
ATTRIBUTE_CALLS(setxattr, set(file, REQUEST));
ATTRIBUTE_CALLS(removexattr, discard(file, REQUEST));
ATTRIBUTE_CALLS(listxattr, list(file, (char *)b, c));
