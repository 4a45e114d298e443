/* Time, from the time stamp counter: reading it takes no call. */
#include <janus.h>
#include <janus/self.h>

/* Nanoseconds per tick, times 2^32. Threads that race to compute it store the same value. */
static uint64_t tick_length(void)
{
    static _Atomic uint64_t cached;
    uint64_t length = cached;

    if (!length) {
        length = (1000000000ULL << 32) / janus_self.ticks_per_second;
        cached = length;
    }
    return length;
}

uint64_t janus_nanoseconds_in(uint64_t ticks)
{
    return (unsigned __int128)ticks * tick_length() >> 32;
}

__attribute__((flatten)) uint64_t janus_now(void)
{
    return janus_nanoseconds_in(__builtin_ia32_rdtsc() - janus_self.boot_ticks);
}

uint64_t janus_ticks_at(uint64_t nanoseconds)
{
    unsigned __int128 ticks =
        ((unsigned __int128)nanoseconds << 32) / tick_length() + 1 + janus_self.boot_ticks;

    return ticks < UINT64_MAX ? (uint64_t)ticks : UINT64_MAX;
}
