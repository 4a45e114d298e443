/* fork, clone, wait, orphans, groups, sessions and pidfds. */
/* Also built with: musl */
#include <poll.h>

#include "processes.h"

static void show_info(siginfo_t info, pid_t child)
{
    dprintf(1, "signal %d, code %d, status %d, of that child %d\n", info.si_signo, info.si_code,
            info.si_status, info.si_pid == child);
}

static void copies(void)
{
    static volatile int variable = 1;
    const pid_t self = getpid();

    SHOW(status_of(CHILD(variable = 2, _exit(getppid() == self ? 0x123 : 1)), 0));
    SHOW(variable);
    const pid_t child = vfork();

    if (child == 0) {
        variable = 3; /* NOLINT(clang-analyzer-unix.Vfork): it shows that the space is shared */
        _exit(4);
    }
    SHOW(variable);
    SHOW(status_of(child, 0));
    SHOW(status_of(CHILD(raise(SIGTERM)), 0));
}

static void waits(void)
{
    const struct gate gate = new_gate();
    struct rusage usage;
    siginfo_t info;

    block_signal(SIGCHLD);
    SHOW(wait(NULL));
    const pid_t child = CHILD(raise(SIGSTOP), wait_at(&gate), _exit(7));

    show_info(await_signal(SIGCHLD), child);
    SHOW(waitpid(child, NULL, WNOHANG));
    SHOW(waitpid(child, NULL, WNOWAIT));
    SHOW(waitpid(getpid(), NULL, 0));
    SHOW(waitid(P_ALL, 0, &info, WNOHANG));
    SHOW(waitid(P_PID, 0, &info, WEXITED));
    SHOW(waitid(P_PGID, 0, &info, WSTOPPED | WNOWAIT));
    show_info(info, child);
    SHOW(status_of(0, WUNTRACED));
    SHOW(waitid(P_ALL, 0, &info, WSTOPPED | WNOHANG));
    show_info(info, 0);
    kill(child, SIGCONT);
    show_info(await_signal(SIGCHLD), child);
    SHOW(status_of(-1, WCONTINUED));
    open_gate(&gate);
    show_info(await_signal(SIGCHLD), child);
    SHOW(kill(child, 0));
    SHOW(getpgid(child) == getpgrp());
    SHOW(waitid(P_PID, child, &info, WSTOPPED | WNOHANG));
    SHOW(wait4(-getpgrp(), NULL, 0, &usage) == child);
    SHOW(kill(child, 0));
    (void)CHILD(_exit(0));
    SHOW(wait((int *)8));
    (void)signal(SIGCHLD, SIG_IGN);
    (void)CHILD(_exit(0));
    SHOW(wait(NULL));
}

static void *outlive(void *first_lives)
{
    while (*(volatile int *)first_lives)
        sched_yield();
    SHOW(getpid() != syscall(SYS_gettid));
    SHOW(status_of(CHILD(_exit(getpid() == syscall(SYS_gettid))), 0));
    syscall(SYS_exit, 5);
    return NULL;
}

static void first_thread_ends_first(void)
{
    static int lives = 1;

    syscall(SYS_set_tid_address, &lives);
    start_thread(outlive, &lives);
    syscall(SYS_exit, 0);
}

static void *end_all(void *unused)
{
    (void)unused;
    _exit(6);
}

static void *spin(void *unused)
{
    for (;;)
        __asm__ volatile("pause");
    return unused;
}

static void a_thread_ends_all(void)
{
    start_thread(pause_for_ever, NULL);
    start_thread(spin, NULL);
    start_thread(end_all, NULL);
    pause_for_ever(NULL);
}

static void orphans(void)
{
    const struct gate gate = new_gate();
    const pid_t self = getpid();

    SHOW(prctl(PR_SET_CHILD_SUBREAPER, 1));
    block_signal(SIGUSR1);
    const pid_t child = CHILD({
        (void)CHILD(prctl(PR_SET_PDEATHSIG, SIGUSR1), open_gate(&gate), await_signal(SIGUSR1),
                    _exit(getppid() == self ? 8 : 1));
        wait_at(&gate);
    });

    SHOW(status_of(child, 0));
    SHOW(status_of(-1, 0));
    SHOW(wait(NULL));
    /* A stopped group that loses its last tie to its session is hung up on. */
    SHOW(status_of(CHILD(setsid(), status_of(CHILD(setpgid(0, 0), raise(SIGSTOP)), WUNTRACED)), 0));
    SHOW(status_of(-1, 0));
}

static void groups(void)
{
    const struct gate gate = new_gate();
    const pid_t first = CHILD(wait_at(&gate)), second = CHILD(pause());

    SHOW(setpgid(second, first));
    SHOW(setpgid(first, 0));
    SHOW(setpgid(second, first));
    SHOW(setpgid(getppid(), 0));
    SHOW(setpgid(0, -1));
    open_gate(&gate);
    SHOW(status_of(-first, 0));
    SHOW(getpgid(first));
    SHOW(getpgid(second) == first);
    SHOW(setsid() == getpid() && getsid(0) == getpid() && getpgrp() == getpid());
    SHOW(setsid());
    SHOW(setpgid(0, 0));
    SHOW(setpgid(second, 0));
    SHOW(kill(-first, SIGKILL));
    SHOW(status_of(second, 0));
    SHOW(kill(-first, 0));
}

static long clone_with(uint64_t flags, int signal, void *address, size_t bytes)
{
    const uint64_t at = (uint64_t)address, request[16] = {flags, at, at, at, signal, [15] = 1};
    const long child = syscall(SYS_clone3, request, bytes);

    if (child == 0)
        _exit(flags & CLONE_CHILD_SETTID ? *(int *)address == syscall(SYS_gettid) : 9);
    return child;
}

static void clones(void)
{
    int id = 0;

    SHOW(clone_with(0, SIGCHLD, NULL, 56));
    SHOW(clone_with(0, SIGCHLD, NULL, 128));
    SHOW(clone_with(0, 65, NULL, 64));
    SHOW(clone_with(1ULL << 50, SIGCHLD, NULL, 64));
    SHOW(clone_with(CLONE_THREAD, 0, NULL, 64));
    SHOW(clone_with(CLONE_SIGHAND, SIGCHLD, NULL, 64));
    SHOW(status_of(clone_with(CLONE_CHILD_SETTID, SIGCHLD, &id, 120), 0));
    SHOW(id);
    SHOW(clone_with(CLONE_PARENT_SETTID, 0, &id, 64) == id);
    SHOW(waitpid(id, NULL, 0));
    SHOW(status_of(id, __WCLONE));
    SHOW(status_of(CHILD(clone_with(CLONE_PARENT, 0, NULL, 64), SHOW(wait(NULL))), 0));
    SHOW(status_of(-1, 0));
    SHOW(setuid(1234));
    SHOW(clone_with(CLONE_NEWNET, SIGCHLD, NULL, 64));
    SHOW(unshare(CLONE_NEWNS));
    SHOW(unshare(CLONE_FILES));
}

static void handles(void)
{
    const pid_t child = CHILD(pause());
    struct pollfd handle = {(int)syscall(SYS_pidfd_open, child, O_NONBLOCK), POLLIN, 0};
    siginfo_t info;

    SHOW(fcntl(handle.fd, F_GETFD));
    SHOW(poll(&handle, 1, 0));
    SHOW(waitid(P_PIDFD, handle.fd, &info, WEXITED));
    SHOW(waitid(P_PIDFD, 1, &info, WEXITED));
    SHOW(syscall(SYS_pidfd_send_signal, handle.fd, SIGTERM, NULL, 0));
    SHOW(poll(&handle, 1, -1) ? handle.revents : 0);
    SHOW(waitid(P_PIDFD, handle.fd, &info, WEXITED));
    show_info(info, child);
    SHOW(waitid(P_PIDFD, handle.fd, &info, WEXITED));
    SHOW(syscall(SYS_pidfd_send_signal, handle.fd, 0, NULL, 0));
    SHOW(syscall(SYS_pidfd_open, child, 0));
    SHOW(syscall(SYS_pidfd_open, getpid(), 1));
    SHOW(clone_with(CLONE_PIDFD, SIGCHLD, (void *)8, 64));
    const pid_t other = (pid_t)clone_with(CLONE_PIDFD, SIGCHLD, &handle.fd, 64);

    SHOW(waitid(P_PIDFD, handle.fd, &info, WEXITED));
    show_info(info, other);
    SHOW(wait(NULL));
}

int main(void)
{
    IN_CHILD(copies);
    IN_CHILD(waits);
    IN_CHILD(first_thread_ends_first);
    IN_CHILD(a_thread_ends_all);
    IN_CHILD(orphans);
    IN_CHILD(groups);
    IN_CHILD(clones);
    IN_CHILD(handles);
    return 0;
}
