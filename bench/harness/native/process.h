/*
 * A traced Linux process that holds one address space, and runs nothing else. It stops before any
 * code of its own has run, so it has no signal frames, rseq area or other memory that Linux would
 * write under a component's rights.
 */
#pragma once

#include <signal.h>
#include <sys/user.h>

struct process {
    pid_t id;
    struct user_regs_struct linux_call; /* lead to a `syscall` and a breakpoint */
};

/* A process's user mode. It passes from one process to the next when the page table changes. */
struct user_state {
    unsigned char extended[1 << 16]; /* as xsave lays it out */
    struct user_regs_struct general;
} __attribute__((aligned(64)));

enum {
    STOPPED_AT_SYSTEM_CALL = SIGTRAP | 0x80,
    RUNNER_FAILED = 2,
};

/* Says what could not be done, with errno's words, and ends the runner. */
_Noreturn void fail(const char *what);

/* It inherits the runner's open files and CPU, and owns every protection key. */
struct process process_start(void);

/* Makes a Linux system call there, which must succeed. */
void process_call(const struct process *process, const char *what, long number,
                  const uint64_t arguments[6]);

/* Runs it until it enters the kernel or the timer is due, and returns why it stopped. */
siginfo_t process_run(const struct process *process, struct user_state *state, uint32_t rights);

/* Those that it had when it stopped. */
uint32_t process_rights(const struct user_state *state);

void processes_end(void);
