/* Random choices. Each step has its own, so that others can be left out to shorten a failure. */
#pragma once

#include "trace.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

extern long seed, step;

/* For that seed and step. */
void start_choices(void);
long below(long bound);

static inline bool one_in(long chances)
{
    return below(chances) == 0;
}

#define PICK_OF(type, ...) ((type[]){__VA_ARGS__}[below(COUNT_OF(((type[]){__VA_ARGS__})))])
#define PICK(...) PICK_OF(long, __VA_ARGS__)
#define MAYBE(chances, flags) (one_in(chances) ? (flags) : 0)
/* The usual value, or now and then a bad one. */
#define RARELY(bad, usual) (one_in(40) ? (bad) : (usual))

enum {
    PAGE = 4096,
    BUFFER_BYTES = 20 * PAGE,
};

/* BUFFER_BYTES each: something to write, and room to read into. */
uint8_t *some_bytes(void);
extern uint8_t room[BUFFER_BYTES];

enum kind {
    FILES = 1,
    FOLDERS = 2,
    PIPES = 4,
    COUNTERS = 8,
    TIMERS = 16,
    SETS = 32,
    UNIX_SOCKETS = 64,
    TCP_SOCKETS = 128,
    UDP_SOCKETS = 256,
    OTHERS = 512,
    INET_SOCKETS = TCP_SOCKETS | UDP_SOCKETS,
    SOCKETS = UNIX_SOCKETS | INET_SOCKETS,
    ANY = 1023,
};

enum {
    FIRST_DESCRIPTOR = 3, /* those before it are the test's own */
    DESCRIPTORS = 16,
};

/* By descriptor; 0 while it is closed. */
extern enum kind kinds[DESCRIPTORS];
extern long adopted_in_step[DESCRIPTORS];

/* Usually an open one of those kinds. */
int some(unsigned wanted);
/* Always so, or else -1. */
int only(unsigned wanted);
enum kind kind_of(long descriptor);

/* Takes a call's result. A new descriptor is made non-blocking, so that no step waits. */
long adopt(long descriptor, enum kind kind);
void close_descriptor(int descriptor);
