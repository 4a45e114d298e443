/* The words of the region that the inmate shares with the depot. */
#pragma once

enum {
    ORDER,
    BEATS, /* the inmate's thread on the other core counts these */
    THREAD,
    INTERRUPTS,
    STATUS, /* of its latest call */
    ANSWERS,
    STARES,
    CELL_WORDS,
};

enum {
    SPIN,
    CALL,
    FAULT,
};
