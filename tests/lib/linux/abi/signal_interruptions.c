/* What a handler, or a stop, does to a call that waits. */
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "signal_support.h"

enum {
    LONG_SECONDS = 1000,
    SHORT_MILLISECONDS = 200,
};

static int ends[2], word;
static struct timespec span;
static char byte;

static long in_read(void)
{
    return read(ends[0], &byte, 1);
}

static long in_timed_read(void)
{
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){LONG_SECONDS, 0},
               sizeof(struct timeval));
    return in_read();
}

static long in_futex(void)
{
    return syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL);
}

static long in_timed_futex(void)
{
    return syscall(SYS_futex, &word, FUTEX_WAIT, 0, &span);
}

static long in_poll(void)
{
    return poll(NULL, 0, (int)(span.tv_sec * 1000 + span.tv_nsec / MILLISECOND));
}

static long in_select(void)
{
    return select(0, NULL, NULL, NULL, &(struct timeval){span.tv_sec, span.tv_nsec / 1000});
}

static long in_epoll(void)
{
    return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
}

static long in_sleep(void)
{
    return nanosleep(&span, &span);
}

static long in_sigtimedwait(void)
{
    const sigset_t set = set_of(SIGHUP);

    return sigtimedwait(&set, NULL, NULL);
}

static long in_pause(void)
{
    return pause();
}

/* A call that is made again then ends at once. */
static void satisfy(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info, (void)context;
    word = (int)write(ends[1], "", 1);
}

static pid_t start_waiting(const char *name, long (*call)(void))
{
    const pid_t child = fork();

    if (child == 0) {
        show(name, call());
        _exit(0);
    }
    await_state(child, child, 'S');
    return child;
}

static void interrupt(const char *name, long (*call)(void), int flags)
{
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    span = (struct timespec){LONG_SECONDS, 0};
    handle(SIGUSR1, satisfy, flags);
    const pid_t child = start_waiting(name, call);

    kill(child, SIGUSR1);
    status_of(child, 0);
}

#define INTERRUPT(call) (interrupt(#call, call, 0), interrupt(#call " again", call, SA_RESTART))

static void stop(pid_t child)
{
    kill(child, SIGSTOP);
    SHOW(status_of(child, WUNTRACED));
}

/* It would never end if each stop started its time anew, and must not end early either. */
static void keep_stopping(const char *name, long (*call)(void))
{
    span = (struct timespec){0, (long)SHORT_MILLISECONDS * MILLISECOND};
    const pid_t child = fork();
    int status;

    if (child == 0) {
        const int64_t start = read_clock(CLOCK_MONOTONIC);
        const long result = call();

        printf("%s: %ld, errno %d, in full %d\n", name, result, result < 0 ? errno : 0,
               read_clock(CLOCK_MONOTONIC) - start >= (int64_t)SHORT_MILLISECONDS * MILLISECOND);
        _exit(0);
    }
    do {
        kill(child, SIGCONT);
        usleep(10000);
        kill(child, SIGSTOP);
    } while (status = status_of(child, WUNTRACED), WIFSTOPPED(status));
}

static void pass_a_stopped_reader(void)
{
    SHOW(pipe(ends));
    const pid_t first = start_waiting("the first reader", in_read);
    const pid_t second = start_waiting("the second reader", in_read);

    stop(first);
    word = (int)write(ends[1], "", 1);
    status_of(second, 0);
    kill(first, SIGCONT);
    SHOW(status_of(first, WCONTINUED));
    word = (int)write(ends[1], "", 1);
    status_of(first, 0);
}

static void handle_after_a_stop(void)
{
    handle(SIGUSR1, do_nothing, 0);
    const pid_t child = start_waiting("pause, with a signal during its stop", in_pause);

    stop(child);
    kill(child, SIGUSR1);
    kill(child, SIGCONT);
    status_of(child, 0);
}

static void *spin(void *argument)
{
    for (;;)
        __asm__ volatile("pause");
    return argument;
}

static void spin_in_threads(void)
{
    pthread_t thread;

    setpgid(0, 0);
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, spin, NULL);
    raise(SIGTSTP);
    for (;;)
        pause();
}

static void tell_of(const char *what)
{
    const siginfo_t info = await(SIGCHLD);

    printf("%s: code %d, status %d\n", what, info.si_code, info.si_status);
}

static void stop_all_threads(void)
{
    mask(SIG_BLOCK, SIGCHLD);
    const pid_t child = start_child(spin_in_threads);

    tell_of("stopped");
    await_state(child, child, 'T');
    kill(child, SIGCONT);
    tell_of("continued");
    stop(child);
    tell_of("stopped");
    kill(child, SIGTERM);
    SHOW(waitpid(child, NULL, WNOHANG));
    kill(child, SIGCONT);
    SHOW(status_of(child, 0));
}

static void stop_itself(void)
{
    raise(SIGSTOP);
}

static void hear_less(void)
{
    mask(SIG_BLOCK, SIGCHLD);
    handle(SIGCHLD, do_nothing, SA_NOCLDSTOP | SA_NOCLDWAIT);
    const pid_t child = start_child(stop_itself);

    SHOW(status_of(child, WUNTRACED));
    SHOW(pending_now());
    kill(child, SIGCONT);
    SHOW(wait(NULL));
    tell_of("gone");
}

int main(void)
{
    INTERRUPT(in_read);
    INTERRUPT(in_timed_read);
    INTERRUPT(in_futex);
    INTERRUPT(in_timed_futex);
    INTERRUPT(in_poll);
    INTERRUPT(in_select);
    INTERRUPT(in_epoll);
    INTERRUPT(in_sleep);
    INTERRUPT(in_sigtimedwait);
    INTERRUPT(in_pause);
    keep_stopping("sleep", in_sleep);
    keep_stopping("poll", in_poll);
    keep_stopping("select", in_select);
    keep_stopping("futex", in_timed_futex);
    IN_CHILD(pass_a_stopped_reader);
    IN_CHILD(handle_after_a_stop);
    IN_CHILD(stop_all_threads);
    IN_CHILD(hear_less);
    return 0;
}
