/*
 * Times operations one by one with the time stamp counter, in components and on Linux alike:
 *
 *     for (meter_begin("name"); meter_wants_more();) {
 *         uint64_t start = meter_start();
 *         long status = operation();
 *         meter_stop(start);
 *         meter_check(status == 0, "the operation failed");
 *     }
 *     meter_report();
 *
 * The loop warms up, takes the samples, and then counts kernel entries in rounds of their own,
 * since reading the count enters the kernel. The environment's `samples` says how many to take.
 * Under a referee it warms up and takes a few samples again and again: see bench/turns.h.
 */
#pragma once

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/ticks.h"
#include "bench/turns.h"

enum {
    METER_DEFAULT_SAMPLES = 10000,
    METER_EXACT_SAMPLES = 1000, /* instructions hardly vary, and the emulator is slow */
    METER_MAX_SAMPLES = 100000,
    METER_LEAST_EMPTY_CYCLES = 12,
};

/* The program defines it: this core's kernel entries so far, or a negative number if unknown. */
long meter_kernel_entries(void);

/* And this, which waits for the next turn. It gives an enum turn_answer, or another negative. */
long meter_pass_turn(struct turn turn);

static struct {
    const char *name;
    uint32_t wanted;
    uint32_t extra; /* rounds of warming up, and as many of counting */
    volatile uint32_t rounds;
    volatile uint32_t first_round; /* of this turn */
    uint32_t turns;                /* 0 without a referee */
    uint32_t discarded;
    long entries_before;
    long entries;        /* within the operations of the counting rounds */
    long entries_in_all; /* from amid the warming up to the last sample, between operations too */
    uint64_t *samples;
} meter;

static inline void meter_check(bool holds, const char *otherwise)
{
    if (!holds)
        errx(EXIT_FAILURE, "%s: %s", meter.name ? meter.name : "setting up", otherwise);
}

static inline void meter_begin_at_most(const char *name, uint32_t most)
{
    const char *text = getenv("samples");
    bool counts_instructions = meter_empty() < METER_LEAST_EMPTY_CYCLES;
    long usual = counts_instructions ? METER_EXACT_SAMPLES : METER_DEFAULT_SAMPLES;
    long wanted = text ? strtol(text, NULL, 10) : usual;

    meter.name = name;
    meter_check(wanted >= 1 && wanted <= METER_MAX_SAMPLES, "samples must be from 1 to 100000");
    meter.turns = meter_pass_turn((struct turn){0}) == TURN_AGAIN;
    meter.wanted = meter.turns ? TURN_SAMPLES : wanted < most ? wanted : most;
    meter.extra = meter.wanted / 10 + 2;
    meter.rounds = meter.first_round = 0;
    meter.entries = 0;
    meter.samples = realloc(meter.samples, meter.wanted * sizeof(uint64_t));
    meter_check(meter.samples, "there is no memory for the samples");
    /* Touched now, so that Linux takes no page fault between samples. */
    for (uint32_t i = 0; i < meter.wanted; i++)
        meter.samples[i] = UINT64_MAX;
}

static inline void meter_begin(const char *name)
{
    meter_begin_at_most(name, METER_MAX_SAMPLES);
}

static inline bool meter_wants_more(void)
{
    return meter.rounds < meter.first_round + meter.wanted + 2 * meter.extra;
}

static __attribute__((noinline, unused)) void meter_prepare(void)
{
    if (meter.rounds >= meter.first_round + meter.extra + meter.wanted)
        meter.entries_before = meter_kernel_entries();
}

/* A mean, since some CPUs' counters move in steps of tens of ticks. It sorts the samples. */
static inline int64_t meter_sum_of_kept(uint64_t samples[TURN_SAMPLES])
{
    uint64_t sum = 0;

    qsort(samples, TURN_SAMPLES, sizeof(*samples), meter_compare);
    for (int i = 0; i < TURN_KEPT; i++)
        sum += samples[i];
    return (int64_t)sum;
}

/* Reports this turn's samples, and says whether to take more. */
static inline bool meter_end_turn(void)
{
    static uint64_t of_nothing[TURN_SAMPLES];

    meter_time_nothing(of_nothing, TURN_SAMPLES);
    int64_t empty = meter_sum_of_kept(of_nothing);
    struct turn turn = {.sum_of_kept = meter_sum_of_kept(meter.samples) - empty};

    turn.p99 = (int64_t)meter.samples[TURN_SAMPLES * 99 / 100 - 1] - empty / TURN_KEPT;
    turn.max = (int64_t)meter.samples[TURN_SAMPLES - 1] - empty / TURN_KEPT;
    if (meter_pass_turn(turn) != TURN_AGAIN)
        return false;
    meter.turns++;
    meter.first_round = meter.rounds + 1;
    meter.discarded = 0;
    return true;
}

/* Ends a round that meter_prepare began. */
static __attribute__((noinline, unused)) void meter_record(uint64_t ticks)
{
    uint32_t round = meter.rounds - meter.first_round;

    if (round >= meter.extra + meter.wanted)
        meter.entries += meter_kernel_entries() - meter.entries_before;
    else if (round >= meter.extra)
        meter.samples[round - meter.extra] = ticks;
    if (meter.rounds == meter.extra / 2)
        meter.entries_in_all = -meter_kernel_entries();
    else if (round == meter.extra + meter.wanted - 1 && !(meter.turns && meter_end_turn()))
        meter.entries_in_all += meter_kernel_entries();
    meter.rounds++;
}

/* Instead of meter_record, for a round that did not go the way that it should. */
static inline void meter_discard(void)
{
    meter_check(++meter.discarded < 10 * METER_MAX_SAMPLES, "its rounds keep going another way");
}

static inline __attribute__((always_inline)) uint64_t meter_start(void)
{
    meter_prepare();
    return meter_now();
}

static inline __attribute__((always_inline)) void meter_stop(uint64_t start)
{
    meter_record(meter_now() - start);
}

/* By nearest rank, of the sorted samples. */
static inline uint64_t meter_percentile(uint32_t percent, uint64_t empty)
{
    uint64_t ticks = meter.samples[(meter.wanted * percent + 99) / 100 - 1];

    return ticks > empty ? ticks - empty : 0;
}

/* bench/harness/results.py reads this line. */
static inline void meter_report(void)
{
    uint64_t empty = meter_empty();
    long before = meter_kernel_entries();
    long of_reading = meter_kernel_entries() - before;
    char entries[64] = "-";

    meter_check(!meter_wants_more(), "it ended early");
    if (before >= 0)
        (void)snprintf(entries, sizeof(entries), "%.2f  in all %ld of %u",
                       (double)meter.entries / meter.extra - (double)of_reading,
                       meter.entries_in_all - of_reading, meter.wanted * (meter.turns ?: 1));
    /* For a screen of 80 columns. */
    if (getenv("brief"))
        entries[strcspn(entries, " ")] = '\0';
    qsort(meter.samples, meter.wanted, sizeof(uint64_t), meter_compare);
    printf("%-21s median %5lu p99 %5lu max %6lu entries %s\n", meter.name,
           meter_percentile(50, empty), meter_percentile(99, empty), meter_percentile(100, empty),
           entries);
    (void)fflush(stdout);
}
