/*
 * The queue of text for the serial port and the screen. Whoever adds bytes then sends as many, from
 * the queue's head, whosever they are. So a writer spends only the time of its own text, even
 * behind a preempted one, and the queue holds no more than its writers still have to send.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "constructor/platform/console/screen.h"

enum {
    /* One writer for each id of a supervisor may be between adding so much and having sent it. */
    OUTPUT_TEXT_BYTES = 2048,
    /* What is sent under the lock at one go. */
    OUTPUT_STEP_BYTES = 4,
};

/* Never held for more than a short step. */
uint64_t output_lock_address(void);
void output_lock(void);
void output_unlock(void);

/* Needs the lock. Returns the count of all bytes ever added. */
uint64_t output_add(const char *text, uint32_t bytes);

/* These take the lock for each step. The first stops early at the queue's end. */
void output_send(uint32_t bytes);
void output_send_what_fits(void); /* one step, which does not wait for the port */
void output_show(void);

/* The same as output_show, a step at a time. */
struct output_showing {
    uint64_t sent; /* when it began; 0 before */
    struct screen_pass pass;
};

bool output_show_step(struct output_showing *showing); /* false after the last */

bool output_has_sent(uint64_t count);
bool output_has_shown(uint64_t count); /* on the screen too */

/* Sends all that is queued. From then on the lock lets only the calling thread pass. */
void output_close(bool waits_for_lock);
bool output_is_closed_by_caller(void);
