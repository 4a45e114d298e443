/* The memcached_items interface: checks what a caller passes, and does the rest as its worker. */
#include <errno.h>
#include <interfaces/memcached_items.h>
#include <string.h>

#include "recall.h"
#include "values.h"

_Static_assert(MEMCACHED_ITEMS_MAX_KEY == KEY_MAX_LENGTH, "keys are those of the protocols");

struct set_header {
    uint32_t flags;
    int32_t expiry;
};

struct answer_header {
    uint32_t length;
    uint32_t flags;
};

_Static_assert(sizeof(struct set_header) == MEMCACHED_ITEMS_HEADER &&
                   sizeof(struct answer_header) == MEMCACHED_ITEMS_HEADER,
               "headers are as the interface says");

/* As client_enter, for a call that needs no reply buffers. */
static struct client *enter(void)
{
    struct client *client = client_of(calling_client());

    pthread_mutex_lock(&client->worker->lock);
    client->worker->stand_in.thread = &client->thread;
    return client;
}

static void leave(struct client *client)
{
    pthread_mutex_unlock(&client->worker->lock);
}

static bool copy_key(struct key *key, const char *bytes, size_t length)
{
    if (length == 0 || length > sizeof key->bytes)
        return false;
    key->length = length;
    memcpy(key->bytes, bytes, length);
    return true;
}

static long get(const char *name, size_t name_length, char *value, size_t room, uint32_t *length,
                uint32_t *flags)
{
    struct key key;

    if (!copy_key(&key, name, name_length))
        return -EINVAL;
    struct client *client = enter();
    long status = value_get(client, &key, value, room, length, flags);
    leave(client);
    return status;
}

long serve_memcached_items_get(uint32_t region, uint32_t offset, uint32_t key_length, uint32_t room,
                               uint32_t *length, uint32_t *flags)
{
    char *bytes = janus_region_bytes(region, offset, (uint64_t)key_length + room);

    return bytes ? get(bytes, key_length, bytes + key_length, room, length, flags) : -EFAULT;
}

/* The worker is free between keys, so a long list holds up no other client. */
long serve_memcached_items_get_many(uint32_t region, uint32_t offset, uint32_t length,
                                    uint32_t room, uint32_t *consumed, uint32_t *produced)
{
    char *keys = janus_region_bytes(region, offset, (uint64_t)length + room);

    if (!keys)
        return -EFAULT;
    while (*consumed < length && room - *produced >= MEMCACHED_ITEMS_HEADER) {
        struct answer_header header = {.length = MEMCACHED_ITEMS_ABSENT};
        uint32_t key_length = *(volatile uint8_t *)&keys[*consumed];
        char *answer = keys + length + *produced;

        if (key_length >= length - *consumed)
            return -EINVAL;
        long status = get(keys + *consumed + 1, key_length, answer + sizeof header,
                          room - *produced - sizeof header, &header.length, &header.flags);
        if (status == -EINVAL)
            return status;
        if (status == VALUE_NEEDS_ROOM)
            break;
        memcpy(answer, &header, sizeof header);
        *consumed += 1 + key_length;
        *produced += sizeof header + (status == 0 ? header.length : 0);
    }
    return 0;
}

long serve_memcached_items_set(uint32_t region, uint32_t offset, uint32_t key_length,
                               uint32_t value_length)
{
    struct set_header header;
    struct key key;
    const char *bytes =
        janus_region_bytes(region, offset, sizeof header + key_length + value_length);

    if (!bytes)
        return -EFAULT;
    memcpy(&header, bytes, sizeof header);
    if (!copy_key(&key, bytes + sizeof header, key_length))
        return -EINVAL;
    struct client *client = enter();
    long status = value_set(client, &key, bytes + sizeof header + key_length, value_length,
                            header.flags, header.expiry);
    leave(client);
    recall_if_overdrawn(client);
    return status;
}

long serve_memcached_items_delete(uint32_t region, uint32_t offset, uint32_t key_length)
{
    const char *bytes = janus_region_bytes(region, offset, key_length);
    struct key key;

    if (!bytes)
        return -EFAULT;
    if (!copy_key(&key, bytes, key_length))
        return -EINVAL;
    struct client *client = enter();
    long status = value_delete(client, &key);
    leave(client);
    return status;
}
