/* The names of Unix sockets: files, and the abstract ones that start with a zero byte. */
#include <errno.h>
#include <string.h>

#include "lib/posix/core/platform.h"
#include "lib/posix/files/socket_files.h"
#include "unix.h"

enum {
    PATH_START = offsetof(struct sockaddr_un, sun_path),
    BUCKETS = 256,
    AUTOMATIC_DIGITS = 5,
};

static struct list *buckets;

static struct list *bucket_for(uint64_t file, const struct unix_name *name)
{
    uint64_t hash = file;

    for (uint32_t i = 0; !file && i < name->length - PATH_START; i++)
        hash = hash * 31 + (uint8_t)name->address.sun_path[i];
    return &buckets[hash % BUCKETS];
}

/* Each type has abstract names of its own. */
static struct unix_socket *look_up(uint64_t file, const struct unix_name *name, int type)
{
    for (struct list_node *node = buckets ? bucket_for(file, name)->first : NULL; node;
         node = node->next) {
        struct unix_socket *each = CONTAINER_OF(node, struct unix_socket, in_names);

        if (file ? each->file == file
                 : each->socket.type == type && each->name.length == name->length &&
                       memcmp(&each->name.address, &name->address, name->length) == 0)
            return each;
    }
    return NULL;
}

/* A path ends at its first zero. An address has zeros after it, so one that fills it has one. */
static long read_name(const struct address *address, struct unix_name *name)
{
    if (address->length <= PATH_START || address->length > sizeof address->local ||
        address->any.sa_family != AF_UNIX)
        return -EINVAL;
    size_t path_bytes = strnlen(address->local.sun_path, sizeof address->local.sun_path);

    *name = (struct unix_name){path_bytes ? PATH_START + path_bytes + 1 : address->length,
                               address->local};
    return 0;
}

static const char *path_of(const struct address *address)
{
    return (const char *)&address->storage + PATH_START;
}

static void choose_name(int type, struct unix_name *name)
{
    static uint32_t last;

    *name = (struct unix_name){PATH_START + 1 + AUTOMATIC_DIGITS, {.sun_family = AF_UNIX}};
    do {
        last++;
        for (int i = 0; i < AUTOMATIC_DIGITS; i++)
            name->address.sun_path[AUTOMATIC_DIGITS - i] = "0123456789abcdef"[last >> 4 * i & 15];
    } while (look_up(0, name, type));
}

long posix_unix_bind(struct socket *socket, const struct address *address)
{
    struct unix_socket *self = unix_of(socket);
    bool is_automatic = address->length == PATH_START && address->any.sa_family == AF_UNIX;
    struct unix_name name = {0};
    long status = is_automatic ? 0 : read_name(address, &name);

    if (status < 0)
        return status;
    if (self->name.length)
        return is_automatic ? 0 : -EINVAL;
    if (!buckets && !(buckets = posix_allocate(BUCKETS * sizeof *buckets)))
        return -ENOMEM;
    if (is_automatic)
        choose_name(socket->type, &name);
    else if (name.address.sun_path[0])
        status = posix_create_socket_file(path_of(address), &self->file);
    else if (look_up(0, &name, socket->type))
        status = -EEXIST;
    if (status < 0)
        return status == -EEXIST ? -EADDRINUSE : status;
    self->name = name;
    list_append(bucket_for(self->file, &name), &self->in_names);
    return 0;
}

long posix_unix_name_if_credited(struct socket *socket)
{
    if (!socket->options.passes_credentials || unix_of(socket)->name.length)
        return 0;
    return posix_unix_bind(socket, &(struct address){PATH_START, .storage.ss_family = AF_UNIX});
}

long posix_unix_find(const struct address *address, int type, struct unix_socket **found)
{
    struct unix_name name;
    uint64_t file = 0;
    long status = read_name(address, &name);

    if (status == 0 && name.address.sun_path[0])
        status = posix_find_socket_file(path_of(address), &file);
    if (status < 0)
        return status;
    if (!(*found = look_up(file, &name, type)))
        return -ECONNREFUSED;
    return (*found)->socket.type == type ? 0 : -EPROTOTYPE;
}

void posix_unix_tell_name(const struct unix_socket *self, struct address *address)
{
    address->local = self->name.address;
    address->length = self->name.length;
}
