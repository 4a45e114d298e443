#include "kernel/x86/clock.h"

enum {
    READINGS_PER_SAMPLE = 8,
    ATTEMPTS = 100,
    PATIENCE_TICKS = 1 << 28,
};

struct sample {
    uint32_t count;
    uint64_t ticks;
};

/* The quickest of a few readings: firmware or a hypervisor may stall any one of them. */
static struct sample take_sample(uint32_t (*read)(void))
{
    struct sample best = {0};
    uint64_t best_width = UINT64_MAX;

    for (int i = 0; i < READINGS_PER_SAMPLE; i++) {
        uint64_t before = clock_ticks();
        uint32_t count = read();
        uint64_t width = clock_ticks() - before;

        if (width < best_width) {
            best_width = width;
            best = (struct sample){count, before + width / 2};
        }
    }
    return best;
}

struct rate clock_compare(void (*start)(void), uint32_t (*read)(void), uint32_t counts)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        start();
        struct sample first = take_sample(read);
        struct sample last;

        do {
            /* Reading a device is slow in an emulator that counts instructions. */
            for (volatile int spin = 0; spin < 1000; spin++)
                continue;
            last = take_sample(read);
        } while (last.count && first.count - last.count < counts &&
                 last.ticks - first.ticks < PATIENCE_TICKS);
        /* One that stands still will not count at the next attempt either. */
        if (last.count && last.count == first.count)
            break;
        if (last.count && last.count < first.count)
            return (struct rate){first.count - last.count, last.ticks - first.ticks};
    }
    return (struct rate){0};
}
