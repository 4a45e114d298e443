/*
 * An Intel 82599 in plain memory, as far as its driver's source says what it expects of one. It
 * acts whenever the driver looks at the clock or sleeps, which also is what moves the clock.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    REGISTER_BYTES = 128 << 10,
    MESSAGE_ADDRESS = 0xfee00000,
    MESSAGE_DATA = 0x43,
};

extern uint32_t registers[REGISTER_BYTES / 4];
/* The other end of the fibre speaks only 1 Gbit/s, and from that time on. */
extern uint64_t partner_appears_at;
extern uint32_t register_reads, cause_reads;
extern int threads_started;
extern size_t dma_bytes;
extern bool has_interrupted;

void mock_reset(void);
void mock_act(uint64_t now);
uint32_t mock_read(const volatile void *address);
void mock_write(uint32_t value, volatile void *address);

void sleep_until(uint64_t time);

/* A frame arrives. */
void mock_receive(const void *frame, uint32_t bytes);

/* The length of the next frame that was sent, or 0. */
uint32_t mock_take_sent(void *frame);

/* Sends the vector's message, if the function's configuration lets it. */
void mock_signal(uint32_t vector);
