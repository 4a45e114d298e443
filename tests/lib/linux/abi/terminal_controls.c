/* Opening and closing pseudo-terminals, and their ioctls. */
/* Also built with: musl */
#include <pty.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <termios.h>

#include "streams.h"

static int master, slave;

static long number_from(int descriptor, int request)
{
    int number = -1;

    return ioctl(descriptor, request, &number) < 0 ? -1 : number;
}

static void open_by_steps(void)
{
    char name[64];
    struct stat status;

    master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
    snprintf(name, sizeof name, "/dev/pts/%ld", number_from(master, TIOCGPTN));
    SHOW(strcmp(ptsname(master), name));
    SHOW(number_from(master, TIOCGPTLCK));
    SHOW(open(name, O_RDWR | O_NOCTTY));
    SHOW(events_of(master));
    show_read("before any slave", master, 10);
    SHOW(grantpt(master) | unlockpt(master));
    slave = open(name, O_RDWR | O_NOCTTY | O_NONBLOCK);
    SHOW(isatty(slave) + isatty(master));
    SHOW(strcmp(ttyname(slave), name));
    fstat(slave, &status);
    printf("type %#o, major %u, user %u\n", status.st_mode & S_IFMT, major(status.st_rdev),
           status.st_uid);
    SHOW(fchown(slave, 1000, 5) | fchmod(slave, 0600));
    stat(name, &status);
    printf("mode %#o, user %u\n", status.st_mode, status.st_uid);
    fstat(master, &status);
    printf("master %u:%u\n", major(status.st_rdev), minor(status.st_rdev));
    SHOW(fcntl(slave, F_GETFL));
    SHOW(lseek(slave, 0, SEEK_CUR));
    SHOW(number_from(slave, TIOCGPTN));
    SHOW(open("/dev/tty", O_RDWR));
    SHOW(ioctl(slave, TIOCEXCL));
    SHOW(number_from(slave, TIOCGEXCL));
    show_fate("other user", IN_CHILD(SHOW(setuid(1000)); SHOW(open(name, O_RDWR | O_NOCTTY))));
}

static void show_modes(void)
{
    struct termios modes = {0};
    struct winsize size = {24, 80, 1, 2};
    unsigned char kernels[64];

    tcgetattr(master, &modes);
    printf("modes %#o %#o %#o %#o\n", modes.c_iflag, modes.c_oflag, modes.c_cflag, modes.c_lflag);
    show_bytes("keys", (char *)modes.c_cc, 19);
    memset(kernels, 0xaa, sizeof kernels);
    ioctl(slave, TCGETS, kernels);
    printf("the structure ends: %#x %#x\n", kernels[35], kernels[36]);
    modes.c_cflag = CS7 | PARENB | B115200;
    memcpy(kernels, &modes, 36);
    SHOW(ioctl(slave, TCSETSW, kernels));
    SHOW(ioctl(slave, (int)_IOR('T', 0x2a, char[44]), kernels));
    show_bytes("control", (char *)kernels + 8, 4);
    show_bytes("speeds", (char *)kernels + 36, 8);
    SHOW(ioctl(slave, TCGETS, NULL));
    SHOW(ioctl(slave, TCSETS, NULL));
    SHOW(ioctl(master, TIOCSWINSZ, &size));
    size = (struct winsize){0};
    ioctl(slave, TIOCGWINSZ, &size);
    printf("size %d %d %d %d\n", size.ws_row, size.ws_col, size.ws_xpixel, size.ws_ypixel);
    SHOW(number_from(slave, TIOCGETD));
    SHOW(number_from(slave, TIOCMGET));
    SHOW(tcdrain(slave));
    SHOW(tcgetpgrp(slave));
    SHOW(tcgetpgrp(master));
}

static void control_flow(void)
{
    put(master, "lost\n");
    await_events(slave, POLLIN);
    SHOW(tcflush(slave, TCIFLUSH));
    show_read("flushed", slave, 10);
    await_events(master, POLLIN);
    SHOW(tcflush(master, TCIFLUSH));
    show_read("echo flushed", master, 10);
    SHOW(tcflush(slave, 7));
    SHOW(tcflow(slave, TCOOFF));
    SHOW(write(slave, "x", 1));
    SHOW(events_of(slave));
    SHOW(tcflow(slave, TCOON));
    SHOW(tcflow(slave, TCIOFF));
    show_read("a stop key", master, 10);
    SHOW(ioctl(master, TIOCPKT, &(int){1}));
    put(slave, "data");
    show_read("packet", master, 10);
    put(master, "\023");
    await_events(master, POLLIN);
    show_read("stop", master, 10);
    put(master, "\021");
    await_events(master, POLLIN);
    SHOW(tcflush(slave, TCIOFLUSH));
    show_read("start and flush", master, 10);
    SHOW(ioctl(master, TIOCPKT, &(int){0}));
}

static void close_each_side(void)
{
    char *name = ptsname(master);
    struct termios modes;

    put(slave, "last");
    close(slave);
    show_read("after the slave", master, 10);
    show_read("and then", master, 10);
    SHOW(events_of(master));
    slave = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    SHOW(fcntl(slave, F_GETFD));
    SHOW(events_of(master));
    put(master, "unread\n");
    close(master);
    SHOW(events_of(slave));
    show_read("after the master", slave, 10);
    SHOW(write(slave, "x", 1));
    SHOW(tcgetattr(slave, &modes));
    SHOW(access(name, F_OK));
    close(slave);
}

int main(void)
{
    open_by_steps();
    show_modes();
    control_flow();
    close_each_side();
    return 0;
}
