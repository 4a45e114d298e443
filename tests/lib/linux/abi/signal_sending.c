/* Actions, masks, queues, who may send, who receives, and the calls that take a signal. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#include "signal_support.h"

static volatile pid_t taker, other_thread;

static void tell(int signal, siginfo_t *info, void *context)
{
    (void)context;
    printf("signal %d, code %d, from itself %d, value %d, blocked %#lx\n", signal, info->si_code,
           info->si_pid == getpid(), info->si_value.sival_int, blocked_now());
}

static void check_arguments(void)
{
    unsigned long action[4] = {0, ~0UL, 0, ~0UL}, set = ~0UL;

    SHOW(syscall(SYS_rt_sigaction, SIGKILL, action, NULL, 8));
    SHOW(syscall(SYS_rt_sigaction, SIGKILL, NULL, NULL, 8));
    SHOW(syscall(SYS_rt_sigaction, 65, NULL, NULL, 8));
    SHOW(syscall(SYS_rt_sigaction, 1, action, NULL, 4));
    SHOW(syscall(SYS_rt_sigaction, 1, 8, NULL, 8));
    SHOW(syscall(SYS_rt_sigaction, 64, action, NULL, 8));
    SHOW(syscall(SYS_rt_sigaction, 64, NULL, action, 8));
    printf("kept: flags %#lx, mask %#lx\n", action[1], action[3]);
    SHOW(syscall(SYS_rt_sigprocmask, 3, &set, NULL, 8));
    SHOW(syscall(SYS_rt_sigprocmask, 3, NULL, NULL, 8));
    SHOW(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &set, 8, 8));
    printf("blocked %#lx\n", blocked_now());
    SHOW(syscall(SYS_rt_sigpending, &set, 9));
    SHOW(syscall(SYS_rt_sigsuspend, 8, 8));
    SHOW(syscall(SYS_rt_sigtimedwait, &set, NULL, &(struct timespec){0, -1}, 8));
    SHOW(syscall(SYS_rt_sigtimedwait, &set, NULL, &(struct timespec){0, 1000}, 8));
    SHOW(kill(getpid(), 65));
    SHOW(kill(30000, 65));
    SHOW(kill(-30000, 0));
    SHOW(kill(INT32_MIN, 0));
    SHOW(syscall(SYS_tkill, 0, 0));
    SHOW(tgkill(getppid(), gettid(), 0));
    SHOW(syscall(SYS_rt_sigqueueinfo, getppid(), 0, &(siginfo_t){.si_code = SI_USER}));
    SHOW(syscall(SYS_rt_sigqueueinfo, getpid(), 0, &(siginfo_t){.si_code = SI_USER}));
    SHOW(syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), 1, 8));
}

static void deliver_in_order(void)
{
    const int signals[] = {41, SIGUSR2, 40, SIGHUP, 41, SIGUSR2, SIGSEGV};
    sigset_t all, none;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &none);
    for (int i = 0; i < 7; i++) {
        handle(signals[i], tell, 0);
        sigqueue(getpid(), signals[i], (union sigval){.sival_int = i});
    }
    raise(40);
    printf("pending %#lx\n", pending_now());
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void discard(void)
{
    mask(SIG_BLOCK, SIGCONT), mask(SIG_BLOCK, SIGTSTP), mask(SIG_BLOCK, SIGCHLD);
    raise(SIGTSTP), raise(SIGCHLD);
    printf("pending %#lx\n", pending_now());
    kill(getpid(), SIGCONT);
    printf("pending %#lx\n", pending_now());
    raise(SIGTSTP);
    signal(SIGCHLD, SIG_DFL);
    printf("pending %#lx\n", pending_now());
    handle(SIGUSR1, tell, SA_RESETHAND | SA_NODEFER);
    raise(SIGUSR1), raise(SIGUSR1);
}

/* As a user of its own, since Linux counts by user. */
static void fill_queue(void)
{
    timer_t timer;
    int queued = 0;

    SHOW(setuid(54321));
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){5, 5});
    mask(SIG_BLOCK, 40), mask(SIG_BLOCK, 41);
    while (queued < 100 && sigqueue(getpid(), 40, (union sigval){0}) == 0)
        queued++;
    printf("queued %d, errno %d\n", queued, errno);
    SHOW(timer_create(CLOCK_MONOTONIC, NULL, &timer));
    SHOW(kill(getpid(), 41));
    SHOW(await(41).si_pid);
    await(40);
    SHOW(sigqueue(getpid(), 40, (union sigval){0}));
    SHOW(kill(getppid(), 0));
    SHOW(kill(getppid(), SIGCONT));
    SHOW(kill(0, 0));
    SHOW(setsid() > 0);
    SHOW(kill(getppid(), SIGCONT));
}

static void note_taker(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info, (void)context;
    taker = gettid();
}

static void *spin_until_taken(void *argument)
{
    mask(SIG_UNBLOCK, SIGUSR1);
    other_thread = gettid();
    while (!taker)
        continue;
    return argument;
}

static void *signal_sleeping_main(void *argument)
{
    await_state(getpid(), getpid(), 'S');
    kill(getpid(), SIGUSR1);
    SHOW(usleep(1000));
    return argument;
}

static void *await_second(void *argument)
{
    other_thread = gettid();
    SHOW(await(SIGUSR2).si_code);
    return argument;
}

static pthread_t start_thread(void *(*function)(void *))
{
    pthread_t thread;

    taker = other_thread = 0;
    pthread_create(&thread, NULL, function, NULL);
    return thread;
}

static void choose_threads(void)
{
    handle(SIGUSR1, note_taker, 0);
    pthread_t thread = start_thread(signal_sleeping_main);

    pause();
    pthread_join(thread, NULL);
    printf("the first thread took it: %d\n", taker == getpid());
    mask(SIG_BLOCK, SIGUSR1), mask(SIG_BLOCK, SIGUSR2);
    for (int waits = 0; waits < 2; waits++) {
        thread = start_thread(spin_until_taken);
        while (waits && !other_thread)
            sched_yield();
        kill(getpid(), SIGUSR1);
        pthread_join(thread, NULL);
        printf("the thread that does not block it took it: %d\n", taker == other_thread);
    }
    thread = start_thread(await_second);
    while (!other_thread)
        sched_yield();
    await_state(getpid(), other_thread, 'S');
    kill(getpid(), SIGUSR2);
    pthread_join(thread, NULL);
}

static void wait_under_masks(void)
{
    const sigset_t during = set_of(SIGHUP);
    const int set = epoll_create1(0);
    struct pollfd output = {1, POLLOUT, 0};
    struct epoll_event event;

    handle(SIGUSR1, tell, SA_RESTART);
    mask(SIG_BLOCK, SIGUSR1), mask(SIG_BLOCK, SIGURG);
    raise(SIGUSR1);
    SHOW(sigsuspend(&during));
    raise(SIGUSR1);
    SHOW(ppoll(&output, 1, NULL, &during));
    SHOW(ppoll(NULL, 0, NULL, &during));
    raise(SIGUSR1);
    SHOW(pselect(0, NULL, NULL, NULL, NULL, &during));
    raise(SIGUSR1);
    SHOW(epoll_pwait(set, &event, 1, -1, &during));
    raise(SIGURG);
    SHOW(ppoll(NULL, 0, &(struct timespec){0, MILLISECOND}, &during));
    printf("blocked %#lx, pending %#lx\n", blocked_now(), pending_now());
}

static void exit_with_three(void)
{
    await_state(getppid(), getppid(), 'S');
    _exit(3);
}

static void read_from_descriptor(void)
{
    sigset_t wanted = set_of(40);
    struct signalfd_siginfo taken[3];
    struct epoll_event event = {.events = EPOLLIN};
    const int tap = signalfd(-1, &wanted, SFD_NONBLOCK), set = epoll_create1(0);

    mask(SIG_BLOCK, 40), mask(SIG_BLOCK, SIGCHLD);
    epoll_ctl(set, EPOLL_CTL_ADD, tap, &event);
    SHOW(read(tap, taken, sizeof taken));
    SHOW(read(tap, taken, 127));
    SHOW(signalfd(set, &wanted, 0));
    SHOW(signalfd(-1, &wanted, 1));
    sigqueue(getpid(), 40, (union sigval){.sival_int = 7}), raise(40);
    SHOW(epoll_wait(set, &event, 1, 0));
    SHOW(read(tap, taken, sizeof taken));
    printf("codes %d and %d, value %d\n", taken[0].ssi_code, taken[1].ssi_code, taken[1].ssi_int);
    SHOW(epoll_wait(set, &event, 1, 0));
    wanted = set_of(SIGCHLD);
    SHOW(signalfd(tap, &wanted, 0) == tap);
    fcntl(tap, F_SETFL, 0);
    for (int polls = 0; polls < 2; polls++) {
        const pid_t child = start_child(exit_with_three);

        if (polls)
            epoll_wait(set, &event, 1, -1);
        SHOW(read(tap, taken, sizeof taken));
        printf("code %d, status %d, from the child %d\n", taken->ssi_code, taken->ssi_status,
               (pid_t)taken->ssi_pid == child);
    }
}

static void write_to_nobody(void)
{
    int ends[2];

    SHOW(pipe(ends) + close(ends[0]));
    handle(SIGPIPE, tell, SA_RESETHAND);
    SHOW(write(ends[1], "", 1));
    SHOW(write(ends[1], "", 1));
}

static void send_through_proc(void)
{
    handle(SIGUSR1, tell, 0);
    SHOW(syscall(SYS_pidfd_send_signal, open("/proc/self", O_DIRECTORY), SIGUSR1, NULL, 0));
    SHOW(syscall(SYS_pidfd_send_signal, open("/proc/self/fd", O_DIRECTORY), SIGUSR1, NULL, 0));
}

static void run_anew(void)
{
    static char room[1 << 16];

    handle(SIGUSR1, tell, SA_RESTART);
    signal(SIGHUP, SIG_IGN);
    mask(SIG_BLOCK, SIGTERM);
    raise(SIGTERM);
    sigaltstack(&(stack_t){room, 0, sizeof room}, NULL);
    execl("/proc/self/exe", "anew", "anew", NULL);
}

static void tell_what_is_left(void)
{
    struct sigaction caught, ignored;
    stack_t stack;

    sigaction(SIGUSR1, NULL, &caught), sigaction(SIGHUP, NULL, &ignored);
    sigaltstack(NULL, &stack);
    printf("handlers %p and %p, flags %#x, stack %d, blocked %#lx, pending %#lx\n",
           caught.sa_handler, ignored.sa_handler, caught.sa_flags, stack.ss_flags, blocked_now(),
           pending_now());
}

static void try_default_actions(void)
{
    for (int signal = 1; signal <= 35; signal++) {
        const pid_t child = fork();

        if (child == 0)
            _exit((int)syscall(SYS_kill, getpid(), signal));
        const int status = status_of(child, WUNTRACED);

        printf("%d: %#x\n", signal, status);
        if (WIFSTOPPED(status) && kill(child, SIGKILL) == 0)
            SHOW(status_of(child, 0));
    }
}

int main(int count, char **words)
{
    (void)words;
    if (count > 1) {
        tell_what_is_left();
        return 0;
    }
    IN_CHILD(check_arguments);
    IN_CHILD(deliver_in_order);
    IN_CHILD(discard);
    IN_CHILD(fill_queue);
    IN_CHILD(choose_threads);
    IN_CHILD(wait_under_masks);
    IN_CHILD(read_from_descriptor);
    IN_CHILD(write_to_nobody);
    IN_CHILD(send_through_proc);
    IN_CHILD(run_anew);
    try_default_actions();
    return 0;
}
