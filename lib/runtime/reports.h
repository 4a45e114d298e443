/* What the constructor tells the components that may read the console or the system's status. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    REPORT_NAME_BYTES = 40, /* with a NUL */
    CONSOLE_PIECE_BYTES = 252,
};

/* A line, or a part of one. The same writer's next piece continues a line that has not ended. */
struct console_piece {
    uint64_t time;       /* of janus_now */
    uint64_t lines_lost; /* just before this piece, because they were not read in time */
    uint32_t writer;     /* a component's id */
    uint16_t length;
    bool ends_line;
    bool is_from_janus; /* and not from any component */
    char name[REPORT_NAME_BYTES];
    char text[CONSOLE_PIECE_BYTES];
};

enum reported_state {
    REPORTED_STOPPED,
    REPORTED_WAITING,
    REPORTED_STARTING,
    REPORTED_RUNNING,
    REPORTED_STOPPING,
    REPORTED_RESTARTING,
    REPORTED_STATES,
};

struct component_report {
    char name[REPORT_NAME_BYTES];
    uint64_t state; /* enum reported_state */
    uint64_t threads;
    uint64_t cpu_nanoseconds;
    uint64_t memory_used;
    uint64_t memory_limit;
    uint64_t restarts;
};
