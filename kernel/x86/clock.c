#include "kernel/x86/clock.h"

#include "kernel/console.h"
#include "kernel/machine.h"
#include "kernel/x86/ports.h"

enum {
    PIT_HZ = 1193182,
    PIT_CHANNEL_2 = 0x42,
    PIT_COMMAND = 0x43,
    PIT_COUNT_DOWN_ONCE = 0xb0,
    PIT_LATCH = 0x80,
    PIT_CONTROL = 0x61,
    CONTROL_GATE = 1 << 0,
    CONTROL_RAN_OUT = 1 << 5,
};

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
        if (last.count && last.count < first.count)
            return (struct rate){first.count - last.count, last.ticks - first.ticks};
    }
    return (struct rate){0};
}

static void start_pit(void)
{
    port_write(PIT_CONTROL, 1, CONTROL_GATE);
    port_write(PIT_COMMAND, 1, PIT_COUNT_DOWN_ONCE);
    port_write(PIT_CHANNEL_2, 1, 0xff);
    port_write(PIT_CHANNEL_2, 1, 0xff);
}

static uint32_t read_pit(void)
{
    port_write(PIT_COMMAND, 1, PIT_LATCH);
    uint32_t count = port_read(PIT_CHANNEL_2, 1);
    count |= port_read(PIT_CHANNEL_2, 1) << 8;
    return port_read(PIT_CONTROL, 1) & CONTROL_RAN_OUT ? 0 : count;
}

void clock_init(void)
{
    struct rate rate = clock_compare(start_pit, read_pit, PIT_HZ / 50);

    if (!rate.ticks)
        panic("there is no PIT to measure the clock against");
    machine.ticks_per_second = rate.ticks * PIT_HZ / rate.counts;
}
