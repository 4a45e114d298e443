/*
 * What `janus exec` and its instance share. It is static data, which the instance cannot give back,
 * and the host reaches it through the machine's RAM. Each field has one writer. The host asks for a
 * look through the constructor's door, and the instance by any output on the console.
 */
#pragma once

#include <stdint.h>

enum {
    RELAY_RING_BYTES = 1 << 17,
    RELAY_PARAMS_BYTES = 1 << 19,
};

/* The first three are also what a standard descriptor may lead to, and so is the last. */
enum relay_stream {
    RELAY_INPUT,
    RELAY_OUTPUT,
    RELAY_ERRORS,
    RELAY_KEYS,
    RELAY_SCREEN,
    RELAY_STREAMS,
    RELAY_CLOSED = RELAY_STREAMS,
};

/* The counts only grow, and wrap around. */
struct relay_ring {
    uint32_t given, has_no_giver;
    uint32_t taken, has_no_taker;
    uint32_t is_wanted; /* of input: a program has asked for some */
    uint8_t bytes[RELAY_RING_BYTES];
};

struct relay_room {
    uint32_t
        has_rung; /* the instance sets it as it rings, and the host clears it before it looks */

    /* The host fills these in before it sets `may_start`. */
    uint32_t descriptors[3]; /* enum relay_stream */
    uint32_t modes[9];       /* struct terminal_modes */
    uint32_t params_bytes;
    uint32_t may_start;

    uint16_t window[4];         /* struct winsize */
    uint32_t interrupts, quits; /* how often the host's terminal has sent those signals */

    uint32_t status;    /* as wait gives it */
    uint32_t has_ended; /* and the rings have all of its output */

    struct relay_ring rings[RELAY_STREAMS];
    char params[RELAY_PARAMS_BYTES];
};
