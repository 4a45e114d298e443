#include <sys/eventfd.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/waits.h"

#define MOST (UINT64_MAX - 1)

struct counter {
    struct description description;
    uint64_t value;
    bool is_semaphore;
};

static struct counter *counter_of(struct description *description)
{
    return CONTAINER_OF(description, struct counter, description);
}

static long read_counter(struct description *self, struct transfer *into, int64_t *position)
{
    struct counter *counter = counter_of(self);
    long status = into->left < sizeof counter->value ? -EINVAL : 0;

    (void)position;
    while (status == 0 && counter->value == 0)
        status = posix_await(self, POLLIN, posix_patience(self));
    uint64_t taken = counter->is_semaphore ? 1 : counter->value;

    if (status < 0 || (status = posix_give(into, &taken, sizeof taken)) < 0)
        return status;
    counter->value -= taken;
    posix_notify(self, POLLOUT);
    return sizeof taken;
}

static long write_counter(struct description *self, struct transfer *from, int64_t *position)
{
    struct counter *counter = counter_of(self);
    uint64_t added = 0;
    long status = from->left != sizeof added ? -EINVAL : posix_take(from, &added, sizeof added);

    (void)position;
    if (added > MOST)
        return -EINVAL;
    while (status == 0 && added > MOST - counter->value)
        status = posix_await(self, POLLOUT, posix_patience(self));
    if (status < 0)
        return status;
    counter->value += added;
    posix_notify(self, POLLIN);
    return sizeof added;
}

static uint32_t poll_counter(struct description *self)
{
    uint64_t value = counter_of(self)->value;

    return (value > 0 ? POLLIN : 0) | (value < MOST ? POLLOUT : 0);
}

static void release_counter(struct description *self)
{
    posix_free(counter_of(self));
}

static const struct description_kind COUNTER = {
    .read = read_counter,
    .write = write_counter,
    .poll = poll_counter,
    .release = release_counter,
    .is_anonymous = true,
};

static long make_counter(unsigned value, int flags)
{
    if (flags & ~(EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE))
        return -EINVAL;
    struct counter *counter = posix_allocate(sizeof *counter);

    if (!counter)
        return -ENOMEM;
    *counter = (struct counter){posix_description(&COUNTER, O_RDWR | (flags & O_NONBLOCK)), value,
                                flags & EFD_SEMAPHORE};
    return posix_install(&counter->description, flags);
}

POSIX_CALL(eventfd, make_counter(a, 0));
POSIX_CALL(eventfd2, make_counter(a, (int)b));
