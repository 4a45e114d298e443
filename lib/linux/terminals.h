/* Pseudo-terminals, with Linux's line discipline. lib/linux/terminals keeps them. */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/types.h>

struct description;
struct process;
struct terminal;

enum {
    TERMINAL_CONTROL_CHARACTERS = 19,
};

/* The kernel's struct termios, which is shorter than libc's. The bits are those of termios.h. */
struct terminal_modes {
    uint32_t input, output, control, local;
    uint8_t discipline;
    uint8_t characters[TERMINAL_CONTROL_CHARACTERS];
};

/*
 * For each process that ends, after its descriptors are closed and while it is still in its group.
 * If it leads a session, that loses its terminal, and the foreground group gets SIGHUP.
 */
void terminals_end_process(struct process *process);

/*
 * Makes a terminal that controls the running process's session, with that process in the
 * foreground. Gives a reference to each side, both O_RDWR, and 0 or -ENOMEM. `modes` may be NULL.
 *
 * The master's `read`, `write` and `poll` need no process, and with O_NONBLOCK they never wait. Its
 * watchers hear of changes, and must not read or write it before they return. Putting it hangs up.
 */
long terminals_open_first(const struct terminal_modes *modes, struct description **master,
                          struct description **slave);

/* By either side. A change sends SIGWINCH. It needs no process. */
void terminals_resize(struct description *side, const struct winsize *size);

/* As a key does, for the foreground group. It needs no process. */
void terminals_signal(struct description *side, int signal);

/* Has that function called whenever a slave is read or polled, or the modes are changed. */
void terminals_on_demand(struct description *side, void (*function)(void));

/* For /proc. */
dev_t terminals_device(const struct terminal *terminal);
pid_t terminals_foreground(const struct terminal *terminal);

/* NULL unless the description is a slave of one. */
const struct terminal *terminals_of(struct description *description);
