/* The memcached_items interface: checks what a caller passes, and does the rest as its worker. */
#include <errno.h>
#include <interfaces/memcached_items.h>
#include <string.h>

#include "recall.h"
#include "store/values.h"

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

struct call {
    struct client *client;
    char *value;
    uint32_t value_bytes; /* or the room for them */
    union {
        struct set_header set;
        struct {
            uint32_t *length, *flags;
        } get;
    };
    struct key key;
};

/* As client_run, for a call that needs no reply buffers. */
static long run(long (*function)(void *), struct call *call)
{
    struct client *client = call->client = client_of(calling_client());
    struct worker *worker = client->worker;

    pthread_mutex_lock(&worker->lock);
    worker->stand_in.thread = &client->thread;
    long status = worker_call(call, function, worker->stack_top);
    pthread_mutex_unlock(&worker->lock);
    return status;
}

static long get_value(void *argument)
{
    struct call *call = argument;

    return value_get(call->client, &call->key, call->value, call->value_bytes, call->get.length,
                     call->get.flags);
}

static long set_value(void *argument)
{
    struct call *call = argument;

    return value_set(call->client, &call->key, call->value, call->value_bytes, call->set.flags,
                     call->set.expiry);
}

static long delete_value(void *argument)
{
    struct call *call = argument;

    return value_delete(call->client, &call->key);
}

static bool copy_key(struct key *key, const char *bytes, size_t length)
{
    if (length == 0 || length > sizeof key->bytes)
        return false;
    key->length = length;
    memcpy(key->bytes, bytes, length);
    return true;
}

static long get(const char *name, size_t name_length, char *value, uint32_t room, uint32_t *length,
                uint32_t *flags)
{
    struct call call;

    call.value = value;
    call.value_bytes = room;
    call.get.length = length;
    call.get.flags = flags;
    return copy_key(&call.key, name, name_length) ? run(get_value, &call) : -EINVAL;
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
    struct call call;
    char *bytes = janus_region_bytes(region, offset, sizeof call.set + key_length + value_length);

    if (!bytes)
        return -EFAULT;
    memcpy(&call.set, bytes, sizeof call.set);
    if (!copy_key(&call.key, bytes + sizeof call.set, key_length))
        return -EINVAL;
    call.value = bytes + sizeof call.set + key_length;
    call.value_bytes = value_length;
    long status = run(set_value, &call);
    recall_if_overdrawn(call.client);
    return status;
}

long serve_memcached_items_delete(uint32_t region, uint32_t offset, uint32_t key_length)
{
    const char *bytes = janus_region_bytes(region, offset, key_length);
    struct call call;

    if (!bytes)
        return -EFAULT;
    return copy_key(&call.key, bytes, key_length) ? run(delete_value, &call) : -EINVAL;
}
