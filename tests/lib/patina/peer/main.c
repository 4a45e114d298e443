/* The other end of the driver's channels, well behaved or not. */
#include <interfaces/lounge.h>
#include <interfaces/sched.h>
#include <unistd.h>

#include "tests/lib/patina/orders.h"

static patina_handle orders;

static patina_handle from_driver(size_t message_size)
{
    return must(patina_channel_from("driver", PORT, message_size, CAPACITY));
}

static patina_handle to_driver(void)
{
    return must(patina_channel_to("driver", PORT, FOREVER));
}

static patina_handle echo(void)
{
    patina_handle inward = from_driver(sizeof(long)), outward = to_driver();

    for (long number; (number = receive_number(inward, FOREVER)) != -EPIPE;)
        must(send_number(outward, number, FOREVER));
    must(patina_close(inward));
    return outward;
}

/* Mostly small values in the header, since those get furthest. */
static patina_handle scribble(patina_handle channel, const struct order *order)
{
    struct ring_memory *memory = ring_of(channel)->memory;
    size_t words = (ring_of(channel)->end - (char *)memory) / sizeof(uint32_t);

    srandom(order->amount);
    for (int round = 0; round < 400; round++) {
        uint32_t value = random() % 4 ? random() % 16 : random() << 1;

        if (round % 7 == 0)
            memory->is_open = value;
        else if (round % 7 == 1)
            memory->sides[random() % 2].count = value;
        else if (round % 7 == 2)
            memory->sides[random() % 2].sleeper = value | (random() % 2 ? SLEEPER_NEEDS_RELAY : 0);
        else if (round % 7 == 3)
            ((uint64_t *)memory->slots)[random() % CAPACITY * 2] = value;
        else if (random() % 2)
            memory->sides[is_kind(channel, KIND_SENDER)].count =
                memory->sides[!is_kind(channel, KIND_SENDER)].count + random() % 7 - 3;
        else
            ((uint32_t *)memory)[random() % words] = value;
        sched_wake(order->thread);
        patina_sleep_until(in(20 * PATINA_MICROSECOND));
    }
    return channel;
}

/* Leaves no trace in the ring of the thread that waits, or of any close. */
static void cover_tracks(patina_handle channel)
{
    struct ring_memory *memory = ring_of(channel)->memory;

    memory->is_open = true;
    memory->sides[RECEIVER].sleeper = memory->sides[SENDER].sleeper = 0;
}

static void *linger(void *how)
{
    return (void *)((long)how < LOUNGE_WAITS ? lounge_wait((long)how)
                                             : patina_channel_to("driver", 99, FOREVER));
}

static patina_handle perform(const struct order *order)
{
    static char large[LARGE_MESSAGE];
    patina_handle channel = 0;

    switch (order->task) {
    case TASK_ECHO:
        return echo();
    case TASK_SEND:
        channel = to_driver();
        for (long i = 0; i < order->amount; i++)
            must(send_number(channel, i, FOREVER));
        return channel;
    case TASK_IGNORE:
        channel = from_driver(LARGE_MESSAGE);
        while (ring_of(channel)->memory->sides[SENDER].count < CAPACITY)
            patina_sleep_until(in(MS));
        memset(ring_of(channel)->memory->slots, SECRET, CAPACITY * (size_t)LARGE_MESSAGE);
        return channel;
    case TASK_DRAIN:
        channel = from_driver(LARGE_MESSAGE);
        for (long i = 0; i < order->amount; i++)
            must(patina_channel_receive(channel, large, sizeof(large), FOREVER));
        return channel;
    case TASK_SCRIBBLE_SENDING:
        return scribble(to_driver(), order);
    case TASK_SCRIBBLE_RECEIVING:
        channel = from_driver(sizeof(long));
        must(receive_number(channel, FOREVER));
        return scribble(channel, order);
    case TASK_KEEP_WRITING:
        channel = to_driver();
        must(send_number(channel, 0, FOREVER));
        /* With no call, so that nothing else empties this core's TLB. */
        do
            memset(ring_of(channel)->memory, SECRET, bytes_of(channel));
        while (patina_channel_receive(orders, large, sizeof(large), NO_WAIT) == -ETIMEDOUT);
        return channel;
    case TASK_LINGER:
        for (long how = 0; how <= LOUNGE_WAITS; how++)
            start_at(20, linger, how);
        return 0;
    default:
        return 0;
    }
}

int main(void)
{
    struct order order;

    orders = must(patina_channel_from("driver", ORDERS, sizeof(order), 1));
    while (patina_channel_receive(orders, &order, sizeof(order), FOREVER) >= 0) {
        patina_handle channel = perform(&order);

        /* So that the driver has blocked, at least where time is counted in instructions. */
        patina_sleep_until(in(2 * MS));
        if (channel && order.task != TASK_DRAIN)
            cover_tracks(channel);
        if (order.ending == THEN_FAULT)
            __builtin_trap();
        if (order.ending == THEN_EXIT)
            _exit(0);
        if (channel)
            must(patina_close(channel));
    }
    return 0;
}
