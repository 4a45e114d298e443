/* The only program of a Linux guest. It runs each case in a process, as the director would. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/lib/libc/posix/cases.h"

enum {
    MOST_SECONDS = 240, /* the suite's own limit */
    MOST_CPU_SECONDS = 30,
    FAULT = 70, /* as on Janus */
};

static _Noreturn void run(const struct posix_case *chosen)
{
    int nothing = open("/dev/null", O_RDWR);

    for (int descriptor = 0; descriptor < 3; descriptor++)
        dup2(nothing, descriptor);
    close(nothing);
    setsid();
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_SECONDS, MOST_CPU_SECONDS});
    exit(chosen->main(1, (char *[]){"case", NULL}));
}

static long seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static int status_of(const struct posix_case *chosen)
{
    long end = seconds() + MOST_SECONDS;
    pid_t child = fork(), ended = 0;
    int status = 0;

    if (child == 0)
        run(chosen);
    while (!(ended = waitpid(child, &status, WNOHANG)) && seconds() < end)
        usleep(100000);
    kill(-child, SIGKILL);
    while (wait(NULL) > 0)
        continue;
    if (!ended)
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : FAULT;
}

int main(void)
{
    if (getpid() != 1)
        return 1; /* cases set the date, and signal other processes */
    mount("", "/proc", "proc", 0, NULL);
    mount("", "/sys", "sysfs", 0, NULL);
    mount("", "/dev", "devtmpfs", 0, NULL);
    mkdir("/dev/shm", 01777);
    mount("", "/dev/shm", "tmpfs", 0, NULL);
    mkdir("/tmp", 01777);
    for (int index = 0; posix_cases[index].name; index++) {
        long start = seconds();
        int status = status_of(&posix_cases[index]);

        printf("case %d: status %d after %ld s\n", index, status, seconds() - start);
        (void)fflush(stdout);
    }
    sleep(1); /* for the serial line to drain */
    return reboot(RB_AUTOBOOT);
}
