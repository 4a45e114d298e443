#include "process.h"

#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSCALL_THEN_BREAKPOINT = 0xcc050f,
    XSAVE_LEAF = 13,
    XSAVE_PARTS_OFFSET = 512,
    XSAVE_RIGHTS_PART = 9,
    /* Linux ignores MXCSR unless one of these is marked as present. */
    XSAVE_LEGACY_PARTS = 3,
    MAX_PROCESSES = 2048,
};

static pid_t started[MAX_PROCESSES];
static unsigned started_count;
static sigset_t child_signal;
static size_t extended_bytes;
static unsigned rights_offset;

void fail(const char *what)
{
    fprintf(stderr, "cannot %s: %s\n", what, strerror(errno));
    processes_end();
    exit(RUNNER_FAILED);
}

void processes_end(void)
{
    while (started_count) {
        kill(started[--started_count], SIGKILL);
        waitpid(started[started_count], NULL, 0);
    }
}

static void trace(enum __ptrace_request request, pid_t id, uint64_t address, void *data)
{
    if (ptrace(request, id, address, data) < 0)
        fail("trace a process");
}

/* The signal that it has stopped with. With WNOHANG, 0 if it still runs. */
static int stop_signal(pid_t id, int options)
{
    int status = 0;

    if (waitpid(id, &status, options) == 0)
        return 0;
    errno = WIFEXITED(status) ? WEXITSTATUS(status) : ESRCH;
    if (!WIFSTOPPED(status))
        fail("trace a process");
    return WSTOPSIG(status);
}

void process_call(const struct process *process, const char *what, long number,
                  const uint64_t arguments[6])
{
    struct user_regs_struct registers = process->linux_call;

    registers.rax = number;
    registers.rdi = arguments[0];
    registers.rsi = arguments[1];
    registers.rdx = arguments[2];
    registers.r10 = arguments[3];
    registers.r8 = arguments[4];
    registers.r9 = arguments[5];
    trace(PTRACE_SETREGS, process->id, 0, &registers);
    do
        trace(PTRACE_CONT, process->id, 0, NULL);
    while (stop_signal(process->id, 0) != SIGTRAP);
    trace(PTRACE_GETREGS, process->id, 0, &registers);
    errno = -(int)registers.rax;
    if ((long)registers.rax < 0)
        fail(what);
}

static void get_extended(pid_t id, struct user_state *state)
{
    struct iovec area = {state->extended, sizeof state->extended};

    trace(PTRACE_GETREGSET, id, NT_X86_XSTATE, &area);
    extended_bytes = area.iov_len;
}

static void set_extended(pid_t id, struct user_state *state, uint32_t rights)
{
    *(uint64_t *)&state->extended[XSAVE_PARTS_OFFSET] |=
        XSAVE_LEGACY_PARTS | 1 << XSAVE_RIGHTS_PART;
    *(uint32_t *)&state->extended[rights_offset] = rights;
    trace(PTRACE_SETREGSET, id, NT_X86_XSTATE, &(struct iovec){state->extended, extended_bytes});
}

uint32_t process_rights(const struct user_state *state)
{
    return *(const uint32_t *)&state->extended[rights_offset];
}

/* Some versions of Linux drop the rights that a tracer sets, and say nothing. */
static void check_that_rights_can_be_set(pid_t id)
{
    static struct user_state state;
    unsigned unused;

    __cpuid_count(XSAVE_LEAF, XSAVE_RIGHTS_PART, unused, rights_offset, unused, unused);
    get_extended(id, &state);
    set_extended(id, &state, 3U << 2 * FIRST_COMPONENT_KEY);
    get_extended(id, &state);
    errno = ENOTSUP;
    if (process_rights(&state) != 3U << 2 * FIRST_COMPONENT_KEY)
        fail("set a traced process's protection rights");
}

struct process process_start(void)
{
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_SETMASK, &child_signal, NULL);
    signal(SIGCHLD, SIG_DFL);
    errno = EAGAIN;
    struct process process = {.id = started_count < MAX_PROCESSES ? fork() : -1};

    if (process.id < 0)
        fail("start a process");
    if (process.id == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execl("/proc/self/exe", "janus-space", NULL);
        _exit(errno);
    }
    while (stop_signal(process.id, 0) != SIGTRAP)
        trace(PTRACE_CONT, process.id, 0, NULL);
    started[started_count++] = process.id;
    trace(PTRACE_SETOPTIONS, process.id, 0, (void *)(PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD));
    trace(PTRACE_GETREGS, process.id, 0, &process.linux_call);
    trace(PTRACE_POKETEXT, process.id, process.linux_call.rip, (void *)SYSCALL_THEN_BREAKPOINT);
    process.linux_call.orig_rax = -1;
    for (int key = 1; key < KEY_COUNT; key++)
        process_call(&process, "allocate a protection key", SYS_pkey_alloc, (uint64_t[6]){0});
    check_that_rights_can_be_set(process.id);
    return process;
}

static int await_stop(pid_t id)
{
    int signal;

    while (!(signal = stop_signal(id, WNOHANG))) {
        struct timespec left = hardware_time_left();

        if (!left.tv_sec && !left.tv_nsec) {
            kill(id, SIGALRM);
            return stop_signal(id, 0);
        }
        sigtimedwait(&child_signal, NULL, hardware.deadline == UINT64_MAX ? NULL : &left);
    }
    return signal;
}

siginfo_t process_run(const struct process *process, struct user_state *state, uint32_t rights)
{
    siginfo_t stop = {.si_signo = STOPPED_AT_SYSTEM_CALL};

    state->general.cs = process->linux_call.cs;
    state->general.ss = process->linux_call.ss;
    state->general.orig_rax = -1; /* or Linux might restart a system call */
    trace(PTRACE_SETREGS, process->id, 0, &state->general);
    set_extended(process->id, state, rights);
    trace(PTRACE_SYSEMU, process->id, 0, NULL);
    if (await_stop(process->id) != STOPPED_AT_SYSTEM_CALL)
        trace(PTRACE_GETSIGINFO, process->id, 0, &stop);
    trace(PTRACE_GETREGS, process->id, 0, &state->general);
    get_extended(process->id, state);
    return stop;
}
