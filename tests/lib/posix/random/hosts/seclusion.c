/*
 * Before main, on Linux: gives the process an empty tmpfs as its root and a network of its own,
 * with only a loopback, and makes it an ordinary user. If any of that fails, no step is taken.
 */
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "tests/lib/libc/check.h"

enum {
    NOBODY = 65534,
    NO_NAMESPACES = 77,
};

static void map_to_nobody(const char *path, unsigned id)
{
    int file = open(path, O_WRONLY);

    CHECK(dprintf(file, "%d %u 1", NOBODY, id) > 0 && close(file) == 0);
}

static void enter_namespaces(void)
{
    uid_t user = geteuid();
    gid_t group = getegid();

    if (unshare(CLONE_NEWNS | CLONE_NEWNET | (user ? CLONE_NEWUSER : 0)) != 0)
        exit(NO_NAMESPACES);
    if (user == 0)
        return;
    int file = open("/proc/self/setgroups", O_WRONLY);

    if (dprintf(file, "deny") < 0)
        exit(NO_NAMESPACES);
    CHECK(close(file) == 0);
    map_to_nobody("/proc/self/uid_map", user);
    map_to_nobody("/proc/self/gid_map", group);
}

static void start_loopback(void)
{
    int any = socket(AF_INET, SOCK_DGRAM, 0);
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};

    CHECK(ioctl(any, SIOCSIFFLAGS, &request) == 0 && close(any) == 0);
}

/* Janus has no such limit. Linux 6.1 lets only root raise it, and about one seed in 3,000 meets it.
 */
static void let_datagrams_queue(void)
{
    int file = open("/proc/sys/net/unix/max_dgram_qlen", O_WRONLY);

    if (file >= 0)
        CHECK(dprintf(file, "512") > 0 && close(file) == 0);
}

static void lend_device(const char *path)
{
    CHECK(mknod(path + 1, S_IFREG, 0) == 0 && mount(path, path + 1, NULL, MS_BIND, NULL) == 0);
}

static void change_root(void)
{
    CHECK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    CHECK(mount("", "/tmp", "tmpfs", 0, "") == 0);
    umask(0);
    CHECK(chdir("/tmp") == 0 && mkdir("tmp", 01777) == 0 && mkdir("dev", 0755) == 0);
    lend_device("/dev/null");
    lend_device("/dev/zero");
    CHECK(chroot(".") == 0);
}

/* The guest stops as soon as its first program ends. */
static void drain_console(void)
{
    (void)fflush(stdout);
    tcdrain(STDOUT_FILENO);
}

static void furnish_guest(void)
{
    CHECK(atexit(drain_console) == 0);
    CHECK(mount("", "/dev", "devtmpfs", 0, NULL) == 0);
    CHECK(mount("", "/proc", "proc", 0, NULL) == 0);
}

__attribute__((constructor)) static void seclude(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {0};
    cpu_set_t one_core = {0};

    if (getpid() == 1 && mkdir("/tmp", 0755) == 0)
        furnish_guest();
    enter_namespaces();
    start_loopback();
    let_datagrams_queue();
    change_root();
    if (geteuid() == 0)
        CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    CHECK(syscall(SYS_capset, &header, none) == 0 && close_range(3, ~0U, 0) == 0);
    /* Each core has its own queue of the loopback's packets. */
    CPU_SET(sched_getcpu(), &one_core);
    CHECK(sched_setaffinity(0, sizeof one_core, &one_core) == 0);
}
