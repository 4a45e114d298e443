/* The names of the common flags and constants. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "arguments.h"

/* A value of its set has this name if its bits under `mask` are `bits`. */
struct name {
    char set;
    uint32_t mask, bits;
    char text[24];
};

/* clang-format off */
#define FIELD(set, mask, name) {set, mask, name, #name}
#define BIT(set, name) {set, name, name, #name}
#define ONE(set, name) {set, UINT32_MAX, name, #name}

static const struct name names[] = {
    FIELD('O', 3, O_RDONLY), FIELD('O', 3, O_WRONLY), FIELD('O', 3, O_RDWR), BIT('O', O_CREAT),
    BIT('O', O_EXCL), BIT('O', O_NOCTTY), BIT('O', O_TRUNC), BIT('O', O_APPEND),
    BIT('O', O_NONBLOCK), BIT('O', O_TMPFILE), BIT('O', O_DIRECTORY), BIT('O', O_NOFOLLOW),
    BIT('O', O_CLOEXEC), BIT('O', O_PATH),

    BIT('A', AT_SYMLINK_NOFOLLOW), BIT('A', AT_SYMLINK_FOLLOW), BIT('A', AT_NO_AUTOMOUNT),
    BIT('A', AT_EMPTY_PATH),

    ONE('P', PROT_NONE), BIT('P', PROT_READ), BIT('P', PROT_WRITE), BIT('P', PROT_EXEC),

    BIT('M', MAP_SHARED), BIT('M', MAP_PRIVATE), BIT('M', MAP_FIXED), BIT('M', MAP_ANONYMOUS),
    BIT('M', MAP_GROWSDOWN), BIT('M', MAP_DENYWRITE), BIT('M', MAP_NORESERVE),
    BIT('M', MAP_POPULATE), BIT('M', MAP_STACK), BIT('M', MAP_FIXED_NOREPLACE),

    BIT('C', CLONE_VM), BIT('C', CLONE_FS), BIT('C', CLONE_FILES), BIT('C', CLONE_SIGHAND),
    BIT('C', CLONE_PIDFD), BIT('C', CLONE_VFORK), BIT('C', CLONE_PARENT), BIT('C', CLONE_THREAD),
    BIT('C', CLONE_SYSVSEM), BIT('C', CLONE_SETTLS), BIT('C', CLONE_PARENT_SETTID),
    BIT('C', CLONE_CHILD_CLEARTID), BIT('C', CLONE_CHILD_SETTID), FIELD('C', CSIGNAL, SIGCHLD),

    ONE('D', AF_UNIX), ONE('D', AF_INET), ONE('D', AF_INET6), ONE('D', AF_NETLINK),

    FIELD('T', 15, SOCK_STREAM), FIELD('T', 15, SOCK_DGRAM), FIELD('T', 15, SOCK_RAW),
    FIELD('T', 15, SOCK_SEQPACKET), BIT('T', SOCK_NONBLOCK), BIT('T', SOCK_CLOEXEC),

    ONE('F', F_DUPFD), ONE('F', F_GETFD), ONE('F', F_SETFD), ONE('F', F_GETFL), ONE('F', F_SETFL),
    ONE('F', F_GETLK), ONE('F', F_SETLK), ONE('F', F_SETLKW), ONE('F', F_SETOWN),
    ONE('F', F_DUPFD_CLOEXEC),

    ONE('I', TCGETS), ONE('I', TCSETS), ONE('I', TCSETSW), ONE('I', TCSETSF), ONE('I', TIOCSCTTY),
    ONE('I', TIOCGPGRP), ONE('I', TIOCSPGRP), ONE('I', TIOCGWINSZ), ONE('I', TIOCSWINSZ),
    ONE('I', FIONREAD), ONE('I', FIONBIO), ONE('I', FIOCLEX), ONE('I', FIOASYNC),

    ONE('H', SIG_BLOCK), ONE('H', SIG_UNBLOCK), ONE('H', SIG_SETMASK),

    {'U', 127, 0, "FUTEX_WAIT"}, {'U', 127, 1, "FUTEX_WAKE"}, {'U', 127, 3, "FUTEX_REQUEUE"},
    {'U', 127, 4, "FUTEX_CMP_REQUEUE"}, {'U', 127, 5, "FUTEX_WAKE_OP"},
    {'U', 127, 6, "FUTEX_LOCK_PI"}, {'U', 127, 7, "FUTEX_UNLOCK_PI"},
    {'U', 127, 9, "FUTEX_WAIT_BITSET"}, {'U', 127, 10, "FUTEX_WAKE_BITSET"},
    {'U', 128, 128, "FUTEX_PRIVATE"}, {'U', 256, 256, "FUTEX_REALTIME"},

    ONE('S', SIGHUP), ONE('S', SIGINT), ONE('S', SIGQUIT), ONE('S', SIGILL), ONE('S', SIGTRAP),
    ONE('S', SIGABRT), ONE('S', SIGBUS), ONE('S', SIGFPE), ONE('S', SIGKILL), ONE('S', SIGUSR1),
    ONE('S', SIGSEGV), ONE('S', SIGUSR2), ONE('S', SIGPIPE), ONE('S', SIGALRM), ONE('S', SIGTERM),
    ONE('S', SIGSTKFLT), ONE('S', SIGCHLD), ONE('S', SIGCONT), ONE('S', SIGSTOP), ONE('S', SIGTSTP),
    ONE('S', SIGTTIN), ONE('S', SIGTTOU), ONE('S', SIGURG), ONE('S', SIGXCPU), ONE('S', SIGXFSZ),
    ONE('S', SIGVTALRM), ONE('S', SIGPROF), ONE('S', SIGWINCH), ONE('S', SIGIO), ONE('S', SIGPWR),
    ONE('S', SIGSYS),

    ONE('E', EPERM), ONE('E', ENOENT), ONE('E', ESRCH), ONE('E', EINTR), ONE('E', EIO),
    ONE('E', ENXIO), ONE('E', E2BIG), ONE('E', ENOEXEC), ONE('E', EBADF), ONE('E', ECHILD),
    ONE('E', EAGAIN), ONE('E', ENOMEM), ONE('E', EACCES), ONE('E', EFAULT), ONE('E', EBUSY),
    ONE('E', EEXIST), ONE('E', EXDEV), ONE('E', ENODEV), ONE('E', ENOTDIR), ONE('E', EISDIR),
    ONE('E', EINVAL), ONE('E', ENFILE), ONE('E', EMFILE), ONE('E', ENOTTY), ONE('E', ETXTBSY),
    ONE('E', EFBIG), ONE('E', ENOSPC), ONE('E', ESPIPE), ONE('E', EROFS), ONE('E', EMLINK),
    ONE('E', EPIPE), ONE('E', ERANGE), ONE('E', EDEADLK), ONE('E', ENAMETOOLONG), ONE('E', ENOLCK),
    ONE('E', ENOSYS), ONE('E', ENOTEMPTY), ONE('E', ELOOP), ONE('E', ENOMSG), ONE('E', EIDRM),
    ONE('E', ENODATA), ONE('E', EOVERFLOW), ONE('E', ENOTSOCK), ONE('E', EDESTADDRREQ),
    ONE('E', EMSGSIZE), ONE('E', EPROTOTYPE), ONE('E', ENOPROTOOPT), ONE('E', EPROTONOSUPPORT),
    ONE('E', ESOCKTNOSUPPORT), ONE('E', EOPNOTSUPP), ONE('E', EAFNOSUPPORT), ONE('E', EADDRINUSE),
    ONE('E', EADDRNOTAVAIL), ONE('E', ENETDOWN), ONE('E', ENETUNREACH), ONE('E', ECONNABORTED),
    ONE('E', ECONNRESET), ONE('E', ENOBUFS), ONE('E', EISCONN), ONE('E', ENOTCONN),
    ONE('E', ETIMEDOUT), ONE('E', ECONNREFUSED), ONE('E', EHOSTUNREACH), ONE('E', EALREADY),
    ONE('E', EINPROGRESS), ONE('E', ECANCELED),
};
/* clang-format on */

void trace_add_names(struct line *line, char set, uint64_t value)
{
    uint64_t named = 0;

    for (const struct name *each = names; each < names + sizeof names / sizeof *names; each++) {
        if (each->set == set && !(named & each->mask) && (value & each->mask) == each->bits) {
            line_add(line, "%s%s", named ? "|" : "", each->text);
            named |= each->mask;
        }
    }
    if (!named)
        line_add(line, value <= UINT8_MAX ? "%lu" : "%#lx", value);
    else if (value & ~named)
        line_add(line, "|%#lx", value & ~named);
}
