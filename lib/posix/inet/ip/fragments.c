#include "fragments.h"

#include <string.h>

#include "lib/containers/list.h"
#include "lib/posix/core/platform.h"
#include "lib/posix/core/timers.h"

#define PATIENCE_NANOSECONDS (30 * 1000000000ULL)

enum {
    MAX_HELD_BYTES = 256 << 10, /* beyond that, the oldest datagram is given up */
    MAX_DATAGRAMS = 64,
    MAX_PIECES = 256,
};

struct piece {
    struct piece *next; /* by offset */
    uint32_t offset, length;
    uint8_t bytes[];
};

struct partial {
    struct list_node node;
    struct envelope envelope;
    uint32_t identity;
    uint32_t length; /* 0 until the last fragment has come */
    uint32_t arrived_bytes, piece_count;
    uint64_t expiry;
    struct piece *pieces;
};

static void expire(struct posix_timer *timer);

static struct list partials; /* the oldest first */
static unsigned partial_count;
static size_t held_bytes;
static struct posix_timer timer = {.expire = expire};

static struct partial *partial_at(struct list_node *node)
{
    return CONTAINER_OF(node, struct partial, node);
}

static void set_timer(void)
{
    posix_set_timer(&timer, partials.first ? partial_at(partials.first)->expiry : POSIX_FOREVER);
}

static void forget(struct partial *partial)
{
    for (struct piece *each = partial->pieces, *next; each; each = next) {
        next = each->next;
        held_bytes -= sizeof *each + each->length;
        posix_free(each);
    }
    list_remove(&partial->node);
    partial_count--;
    posix_free(partial);
    set_timer();
}

static void expire(struct posix_timer *unused)
{
    (void)unused;
    forget(partial_at(partials.first));
}

static struct partial *find_or_start(const struct envelope *envelope, uint32_t identity)
{
    struct partial *partial;

    for (struct list_node *each = partials.last; each; each = each->previous) {
        partial = partial_at(each);
        if (partial->identity == identity && ip_equal(partial->envelope.from, envelope->from) &&
            partial->envelope.protocol == envelope->protocol)
            return partial;
    }
    if (partial_count == MAX_DATAGRAMS)
        forget(partial_at(partials.first));
    partial = posix_allocate(sizeof *partial);
    if (!partial)
        return NULL;
    partial->envelope = *envelope;
    partial->identity = identity;
    partial->expiry = posix_now() + PATIENCE_NANOSECONDS;
    list_append(&partials, &partial->node);
    if (partial_count++ == 0)
        set_timer();
    return partial;
}

/* False if the datagram is to be given up, as when fragments overlap (RFC 5722). */
static bool add_piece(struct partial *partial, const struct fragment *fragment)
{
    uint32_t end = fragment->offset + fragment->length;
    struct piece **place = &partial->pieces;

    while (*place && (*place)->offset + (*place)->length <= fragment->offset)
        place = &(*place)->next;
    if (*place && (*place)->offset < end)
        return (*place)->offset == fragment->offset && (*place)->length == fragment->length;
    if ((fragment->is_last && *place) || (partial->length && end > partial->length) ||
        partial->piece_count == MAX_PIECES)
        return false;

    struct piece *piece = posix_allocate(sizeof *piece + fragment->length);
    if (!piece)
        return false;
    *piece = (struct piece){*place, fragment->offset, fragment->length};
    memcpy(piece->bytes, fragment->bytes, fragment->length);
    *place = piece;
    held_bytes += sizeof *piece + piece->length;
    partial->piece_count++;
    partial->arrived_bytes += piece->length;
    if (fragment->is_last)
        partial->length = end;
    return true;
}

uint8_t *posix_ip_reassemble(const struct envelope *envelope, const struct fragment *fragment,
                             size_t *length)
{
    if (fragment->length == 0 || fragment->offset + fragment->length > IP_MAX_BYTES)
        return NULL;
    while (held_bytes > MAX_HELD_BYTES)
        forget(partial_at(partials.first));

    struct partial *partial = find_or_start(envelope, fragment->identity);
    uint8_t *whole = NULL;

    if (!partial)
        return NULL;
    if (add_piece(partial, fragment)) {
        if (partial->arrived_bytes != partial->length)
            return NULL;
        *length = partial->length;
        whole = posix_allocate(partial->length);
        for (struct piece *each = partial->pieces; whole && each; each = each->next)
            memcpy(whole + each->offset, each->bytes, each->length);
    }
    forget(partial);
    return whole;
}
