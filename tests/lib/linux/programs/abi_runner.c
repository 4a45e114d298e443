/*
 * The first process, on Janus and in namespaces on the host. It runs each program that it is given
 * in an empty folder and a session of its own, and passes on what that prints, between two marks.
 */
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_SILENCE_MS = 90000,
};

static void start(char *path, int output)
{
    char *environment[] = {"PATH=/usr/bin:/bin", NULL};
    const char *name = basename(path);

    if (mkdir(name, 0777) || chmod(name, 0777) || chdir(name) || setsid() < 0 ||
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0) < 0 || dup2(output, 1) < 0 ||
        dup2(output, 2) < 0)
        perror("abi_runner");
    else
        execve(path, (char *[]){path, NULL}, environment);
    _exit(127);
}

static void run(char *path)
{
    int ends[2], status = -1;
    char text[4096];
    ssize_t bytes;

    dprintf(1, "@@ begin %s\n", basename(path));
    if (pipe2(ends, O_CLOEXEC))
        exit(1);
    const pid_t child = fork();

    if (child == 0)
        start(path, ends[1]);
    close(ends[1]);
    while (poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, LONGEST_SILENCE_MS) > 0 &&
           (bytes = read(ends[0], text, sizeof text)) > 0 && write(1, text, bytes) == bytes)
        continue;
    if (poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 0)
        kill(-1, SIGKILL);
    close(ends[0]);
    waitpid(child, &status, 0);
    kill(-1, SIGKILL);
    while (wait(NULL) > 0)
        continue;
    dprintf(1, "\n@@ end %#x\n", status);
}

static void raise_loopback(void)
{
    const int any = socket(AF_INET, SOCK_DGRAM, 0);

    ioctl(any, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP});
    close(any);
}

/* FOLDER PROGRAM... */
int main(int count, char **words)
{
    /* Anywhere else, kill(-1) would reach the processes of others. */
    if (getpid() != 1 || chdir(words[1]))
        return 1;
    umask(022);
    /* Shells and make leave some of them ignored, even those that glibc keeps for itself. */
    for (int each = 1; each < NSIG; each++)
        syscall(SYS_rt_sigaction, each, (long[4]){(long)SIG_DFL}, NULL, sizeof(long));
    if (getenv("ON_HOST"))
        raise_loopback();
    for (int i = 2; i < count; i++)
        run(words[i]);
    return 0;
}
