/* What the files of this folder share. */
#pragma once

#include <termios.h>

#include "lib/linux/terminals.h"
#include "lib/posix/core/description.h"

struct inode;

enum {
    QUEUE_BYTES = 16384,
    MAX_LINE_BYTES = 4095, /* without its end */
};

/* The counts only grow, and wrap around. Readers may have what lies before `released`. */
struct queue {
    uint32_t taken, released, added;
    uint8_t bytes[QUEUE_BYTES];
};

struct terminal {
    struct terminal *next;
    uint32_t number;
    struct terminal_modes modes;
    uint32_t input_speed, output_speed; /* if the modes have no code for them */
    struct winsize size;
    struct inode *node;         /* in /dev/pts, with a reference */
    struct description *master; /* NULL once it has hung up */
    struct list slaves;
    bool has_had_slave, is_locked;
    bool is_exclusive[2]; /* the slaves, and the master */

    struct session *session; /* that it controls, or NULL */
    pid_t foreground;

    void (*on_demand)(void); /* or NULL */

    bool has_packets;
    uint8_t news; /* TIOCPKT_ bits that the master has yet to read */

    bool is_input_stopped;
    bool is_quoting;    /* the last character was VLNEXT */
    bool is_reprinting; /* what has been erased, between \ and / */
    struct queue input; /* what is not released is the line being edited */
    uint8_t line_ends[QUEUE_BYTES / 8];

    bool is_stopped, is_stopped_by_call;
    uint32_t column, line_column; /* the cursor's, and where the line being edited starts */
    struct queue output;          /* what is not released is echo that waits for a start */
};

struct side {
    struct description description;
    struct terminal *terminal;
    struct inode *node; /* by which it was opened, with a reference */
    struct list_node in_slaves;
};

static inline struct side *side_of(struct description *description)
{
    return CONTAINER_OF(description, struct side, description);
}

static inline bool is_master(struct description *description)
{
    return side_of(description)->terminal->master == description;
}

static inline uint32_t queue_readable(const struct queue *queue)
{
    return queue->released - queue->taken;
}

static inline uint32_t queue_room(const struct queue *queue)
{
    return QUEUE_BYTES - (queue->added - queue->taken);
}

static inline uint8_t queue_at(const struct queue *queue, uint32_t place)
{
    return queue->bytes[place % QUEUE_BYTES];
}

static inline void queue_add(struct queue *queue, uint8_t byte)
{
    queue->bytes[queue->added++ % QUEUE_BYTES] = byte;
}

static inline bool is_control(uint8_t byte)
{
    return byte < ' ' || byte == 0x7f;
}

static inline bool continues_character(const struct terminal *terminal, uint8_t byte)
{
    return terminal->modes.input & IUTF8 && (byte & 0xc0) == 0x80;
}

/* With EXTPROC, the master's program does the editing. */
static inline bool edits_lines(const struct terminal *terminal)
{
    return (terminal->modes.local & (ICANON | EXTPROC)) == ICANON;
}

static inline void note_demand(const struct terminal *terminal)
{
    if (terminal->on_demand)
        terminal->on_demand();
}

/* input.c: from the master to the slaves. */
bool terminal_has_room_for_input(const struct terminal *terminal);
/* The caller ends a run of these with terminal_announce_input. */
void terminal_receive(struct terminal *terminal, uint8_t byte);
void terminal_announce_input(struct terminal *terminal);
/* The first line's length, up to `most`. The mark that VEOF leaves after it is not counted. */
uint32_t terminal_measure_line(const struct terminal *terminal, size_t most, bool *ends_in_eof);
uint32_t terminal_count_input(const struct terminal *terminal);
void terminal_flush_input(struct terminal *terminal);
/* After ICANON or EXTPROC has changed. */
void terminal_regroup_input(struct terminal *terminal);

/* output.c: from the slaves to the master. */
bool terminal_has_room_for_output(const struct terminal *terminal);
/* As the output modes say, or as it is. Without room it is lost. */
void terminal_show(struct terminal *terminal, uint8_t byte);
void terminal_show_raw(struct terminal *terminal, uint8_t byte);
void terminal_release_output(struct terminal *terminal);
void terminal_flush_output(struct terminal *terminal);
void terminal_stop(struct terminal *terminal);
void terminal_start(struct terminal *terminal);
/* For packet mode: sets some TIOCPKT_ bits, and clears those that they outdate. */
void terminal_post(struct terminal *terminal, uint8_t news, uint8_t outdated);

/* jobs.c: sessions and their foreground groups. */
struct terminal *terminal_of_caller(void);
void terminal_signal_foreground(struct terminal *terminal, int signal);
/* 0 if the caller may go on. One in the background gets the signal, or an error. */
long terminal_check_foreground(struct terminal *terminal, int signal);
/* As an open without O_NOCTTY does, if it can. */
void terminal_offer_control(struct terminal *terminal);
void terminal_hang_up_session(struct terminal *terminal);
long terminal_control_jobs(struct description *side, unsigned request, void *callers);

/* controls.c */
long terminal_control(struct description *side, unsigned request, void *callers);

/* sides.c. A terminal's first side is its master, and the others are slaves. NULL without memory.
 */
struct description *terminal_new_side(struct terminal *terminal, struct inode *node, int flags);
void terminal_tell_master(struct terminal *terminal, uint32_t events);
void terminal_tell_slaves(struct terminal *terminal, uint32_t events);

/* devices.c: numbers and names. */
long terminal_open_slave(struct terminal *terminal, struct inode *node, int flags,
                         struct description **opened);
void terminal_remove_name(struct terminal *terminal);
void terminal_free(struct terminal *terminal);
