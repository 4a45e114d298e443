/* The instance as a whole: what the composer has told it, its start, and its end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

_Noreturn void linux_start(void);

/* For uname, and for /proc/sys/kernel. */
struct utsname *linux_names(void);

/* The value of the composer's param "janus.NAME", or NULL. */
const char *linux_setting(const char *name);

/* The first program's words and variables, in lists that end with NULL. Both last for good. */
char **linux_command(void);
char **linux_environment(void);

/* The first step of all. */
void host_prepare(void);

/* The constructor passes the host's requests on, with a wake that the timers' thread must accept.
 */
#define HOST_WAKER (1ULL << 32 | CONSTRUCTOR_ID)

/* These run in the first task, in this order, before its program is loaded. */
void proc_begin(void);      /* /proc, /sys and /dev */
void terminals_begin(void); /* /dev/tty, /dev/ptmx and /dev/pts */
void host_begin(void);      /* descriptors 0 to 2 */

/* The first process has succeeded, but left that one running, as a server does that detaches. */
struct process;
void host_tell_of_survivor(const struct process *survivor);
/* The first process has ended with that status, as wait gives it. Sees off what is still to be
 * sent. */
_Noreturn void host_end(int status);
/* Whoever ends the first process for lack of memory sets this, which makes the end a fault. */
extern bool linux_first_is_starved;

/* Takes a line of report's, without its end. */
void host_report(const char *line, size_t bytes);

/* Under --strace, the running task calls these around each call, and before it takes a signal. */
extern bool linux_is_traced;
void trace_call(void);
void trace_result(long result);
void trace_signal(const void *siginfo);
