#include "choices.h"

#include <fcntl.h>
#include <sys/ioctl.h>

enum kind kinds[DESCRIPTORS];
long seed, step, adopted_in_step[DESCRIPTORS];
uint8_t room[BUFFER_BYTES];

static uint64_t state;

/* SplitMix64. */
static uint64_t next(void)
{
    uint64_t value = state += 0x9e3779b97f4a7c15;

    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

void start_choices(void)
{
    state = seed << 20 ^ step;
    state = next();
}

long below(long bound)
{
    return (long)(next() % bound);
}

uint8_t *some_bytes(void)
{
    static uint8_t letters[BUFFER_BYTES + PAGE];

    if (!letters[0])
        for (uint32_t i = 0; i < sizeof letters; i++)
            letters[i] = 'a' + ((uint64_t)i * i * 2654435761U >> 16) % 26;
    return letters + below(PAGE);
}

int only(unsigned wanted)
{
    int found[DESCRIPTORS], count = 0;

    for (int each = FIRST_DESCRIPTOR; each < DESCRIPTORS; each++)
        if (kinds[each] & wanted)
            found[count++] = each;
    long choice = below(1 << 20);

    return count ? found[choice % count] : -1;
}

int some(unsigned wanted)
{
    if (one_in(60))
        return (int)PICK(-1, DESCRIPTORS + 1, INT32_MAX);
    return only(one_in(20) ? ANY : wanted);
}

enum kind kind_of(long descriptor)
{
    return descriptor >= 0 && descriptor < DESCRIPTORS ? kinds[descriptor] : 0;
}

long adopt(long descriptor, enum kind kind)
{
    if (descriptor < 0)
        return descriptor;
    note("flags", QUIETLY(fcntl, descriptor, F_GETFL));
    note("cloexec", QUIETLY(fcntl, descriptor, F_GETFD));
    if (descriptor >= DESCRIPTORS) {
        CALL(close, descriptor);
        return -1;
    }
    kinds[descriptor] = kind;
    adopted_in_step[descriptor] = step;
    if (!(kind & (FILES | FOLDERS)))
        QUIETLY(ioctl, descriptor, FIONBIO, &(int){1});
    return descriptor;
}

void close_descriptor(int descriptor)
{
    CALL(close, descriptor);
    if (kind_of(descriptor))
        kinds[descriptor] = 0;
}
