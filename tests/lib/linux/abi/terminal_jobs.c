/* Controlling terminals, the foreground, the signals of keys, and hang-ups. */
#include <pty.h>
#include <sys/prctl.h>
#include <termios.h>

#include "streams.h"

static int master, slave, ready[2];

static void await_ready(void)
{
    if (read(ready[0], &(char){0}, 1) != 1)
        exit(1);
}

static void lead(void)
{
    setsid();
    if (ioctl(slave, TIOCSCTTY, 0))
        exit(1);
}

static void take_control(void)
{
    SHOW(ioctl(slave, TIOCSCTTY, 0));
    setsid();
    close(open(ptsname(master), O_RDWR | O_NOCTTY));
    SHOW(open("/dev/tty", O_RDWR));
    close(open(ptsname(master), O_RDWR));
    SHOW(isatty(open("/dev/tty", O_RDWR)));
    SHOW(tcgetsid(slave) == getpid() && tcgetpgrp(slave) == getpid());
    SHOW(tcsetpgrp(slave, -1));
    SHOW(tcsetpgrp(slave, 30000));
    SHOW(tcsetpgrp(slave, getppid()));
    show_fate("one that leaves", IN_CHILD(SHOW(ioctl(slave, TIOCNOTTY));
                                          SHOW(open("/dev/tty", O_RDWR)); SHOW(tcgetpgrp(slave))));
    show_fate("another session", IN_CHILD(setsid(); SHOW(ioctl(slave, TIOCSCTTY, 0))));
    block(SIGHUP);
    SHOW(ioctl(slave, TIOCNOTTY));
    SHOW(was_sent(SIGHUP));
    SHOW(tcgetpgrp(master));
}

static void press_keys(void)
{
    static const int SIGNALS[] = {SIGINT, SIGQUIT, SIGTSTP};

    lead();
    for (int i = 0; i < 3; i++) {
        block(SIGNALS[i]);
        put(master, (char[]){"\003\034\032"[i], 0});
        SHOW(await_signal(SIGNALS[i]).si_code);
    }
    SHOW(ioctl(master, TIOCSIG, SIGINT));
    SHOW(was_sent(SIGINT));
    SHOW(ioctl(master, TIOCSIG, SIGKILL));
    block(SIGWINCH);
    for (int i = 0; i < 2; i++) {
        ioctl(master, TIOCSWINSZ, &(struct winsize){10, 20, 0, 0});
        SHOW(was_sent(SIGWINCH));
    }
    block(SIGIO);
    fcntl(slave, F_SETFL, O_ASYNC);
    put(master, "x\n");
    SHOW(await_signal(SIGIO).si_code);
}

#define IN_BACKGROUND(statements) IN_CHILD(setpgid(0, 0); statements)

static void show_and_end(const char *what, pid_t child)
{
    show_fate(what, child);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void work_in_background(void)
{
    struct termios modes;

    lead();
    tcgetattr(slave, &modes);
    show_fate("writes", IN_BACKGROUND(SHOW(write(slave, "x", 1))));
    show_fate("ignores", IN_BACKGROUND(signal(SIGTTIN, SIG_IGN); show_read("read", slave, 9)));
    show_and_end("sets modes", IN_BACKGROUND(tcsetattr(slave, TCSANOW, &modes)));
    show_and_end("flushes", IN_BACKGROUND(tcflush(slave, TCIFLUSH)));
    show_and_end("pushes forward", IN_BACKGROUND(tcsetpgrp(slave, getpid())));
    modes.c_lflag |= TOSTOP;
    tcsetattr(slave, TCSANOW, &modes);
    show_and_end("writes with TOSTOP", IN_BACKGROUND(put(slave, "x")));
    show_fate("blocks", IN_BACKGROUND(block(SIGTTOU); SHOW(write(slave, "x", 1))));
    const pid_t reader = IN_BACKGROUND(show_read("in the foreground", slave, 9));

    show_fate("reads", reader);
    SHOW(tcsetpgrp(slave, reader));
    put(master, "line\n");
    kill(reader, SIGCONT);
    show_fate("has read", reader);
    /* The leader's own group is an orphan. */
    show_read("orphan", slave, 9);
    SHOW(tcsetpgrp(slave, getpid()));
}

static void await_hang_up(void)
{
    block(SIGHUP);
    tcsetpgrp(slave, getpid());
    put(ready[1], "r");
    SHOW(await_signal(SIGHUP).si_code);
    SHOW(open("/dev/tty", O_RDWR));
}

static void end_leader(void)
{
    lead();
    block(SIGTTOU);
    IN_BACKGROUND(await_hang_up());
    await_ready();
}

static void lose_master(void)
{
    lead();
    block(SIGTTOU), block(SIGHUP), block(SIGCONT);
    IN_BACKGROUND(close(master); await_hang_up());
    await_ready();
    close(master);
    SHOW(await_signal(SIGHUP).si_code);
    SHOW(await_signal(SIGCONT).si_code);
}

static void run(const char *name, void (*scene)(void), int keeps_master)
{
    int status;

    puts(name);
    openpty(&master, &slave, NULL, NULL, NULL);
    IN_CHILD(await_ready(); scene());
    if (!keeps_master)
        close(master);
    put(ready[1], "r");
    for (int failures = 0; wait(&status) > 0;)
        if (status)
            printf("failure %d: %#x\n", ++failures, status);
}

int main(void)
{
    if (pipe(ready) || prctl(PR_SET_CHILD_SUBREAPER, 1))
        return 1;
    run("control", take_control, 1);
    run("keys", press_keys, 1);
    run("background", work_in_background, 1);
    run("the leader ends", end_leader, 1);
    run("the master goes", lose_master, 0);
    return 0;
}
