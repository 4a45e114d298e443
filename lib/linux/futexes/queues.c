#include "queues.h"

#include <errno.h>

#include "lib/posix/core/times.h"

static struct table firsts;

long word_at(uint64_t address, bool is_private, struct word *word)
{
    *word = (struct word){address, {current_task()->space, address}};
    if (address % sizeof(uint32_t))
        return -EINVAL;
    return address >= FLAT_END ? -EFAULT : is_private ? 0 : space_key_of(address, &word->key);
}

static uint32_t hash_of(struct word_key key)
{
    const uint64_t golden = 0x9e3779b97f4a7c15;

    return ((uint64_t)key.object * golden + key.offset) * golden >> 32;
}

struct waiter *queue_first(struct word_key key)
{
    for (struct table_node *each = *posix_table_bucket(&firsts, hash_of(key)); each;
         each = each->next)
        if (is_same_key(CONTAINER_OF(each, struct waiter, node)->key, key))
            return CONTAINER_OF(each, struct waiter, node);
    return NULL;
}

static void pass_lead(struct waiter *from, struct waiter *to)
{
    struct table_node **place = posix_table_bucket(&firsts, from->node.hash);

    while (*place != &from->node)
        place = &(*place)->next;
    to->node = from->node;
    *place = &to->node;
}

void queue_add(struct waiter *waiter, struct word_key key)
{
    struct waiter *first = queue_first(key), *behind = first;

    waiter->key = key;
    waiter->priority = task_priority(waiter->task);
    if (!first) {
        waiter->next = waiter->previous = waiter;
        posix_table_add(&firsts, &waiter->node, hash_of(key));
        return;
    }
    if (waiter->priority > first->priority)
        pass_lead(first, waiter);
    else
        while (behind->previous->priority < waiter->priority)
            behind = behind->previous;
    waiter->next = behind;
    waiter->previous = behind->previous;
    behind->previous->next = waiter;
    behind->previous = waiter;
}

void queue_remove(struct waiter *waiter)
{
    if (waiter->next == waiter)
        posix_table_remove(&firsts, &waiter->node);
    else if (queue_first(waiter->key) == waiter)
        pass_lead(waiter, waiter->next);
    waiter->next->previous = waiter->previous;
    waiter->previous->next = waiter->next;
    waiter->next = waiter->previous = NULL;
}

void queue_wake(struct waiter *waiter)
{
    queue_remove(waiter);
    task_wake(waiter->task);
}

long queue_wake_some(struct word_key key, int most, uint32_t bits)
{
    struct waiter *each = queue_first(key);
    const struct waiter *last = each ? each->previous : NULL;
    long woken = 0;

    for (struct waiter *next; each; each = next) {
        next = each == last ? NULL : each->next;
        if (each->lock)
            return -EINVAL;
        if (!(each->bits & bits))
            continue;
        queue_wake(each);
        if (++woken >= most)
            break;
    }
    return woken;
}

static long sleep_towards(uint64_t date)
{
    const uint64_t today = posix_date();

    if (today >= date)
        return -ETIMEDOUT;
    const bool must_look = posix_settable_date() && date - today > MOST_BETWEEN_DATE_LOOKS;
    const uint64_t span = must_look ? MOST_BETWEEN_DATE_LOOKS : date - today;

    return task_sleep(posix_add_times(posix_now(), span)) == -EINTR ? -EINTR : 0;
}

long queue_sleep(struct waiter *waiter, struct deadline deadline)
{
    long status = 0;

    while (status == 0 && waiter->next)
        status = deadline.is_by_date ? sleep_towards(deadline.time) : task_sleep(deadline.time);
    return waiter->next ? status : 0;
}
