/* The arguments of the common calls, in the letters of arguments.h. */
#include <stdbool.h>
#include <sys/syscall.h>

#include "arguments.h"

struct signature {
    bool is_known;
    char letters[7];
};

#define CALL(name, letters) [SYS_##name] = {true, letters}

/* clang-format off */
static const struct signature signatures[] = {
    CALL(read, "d<l"), CALL(write, "dbl"), CALL(open, "sOo"), CALL(close, "d"), CALL(stat, "sx"),
    CALL(fstat, "dx"), CALL(lstat, "sx"), CALL(poll, "xdd"), CALL(lseek, "dld"),
    CALL(mmap, "xlPMdx"), CALL(mprotect, "xlP"), CALL(munmap, "xl"), CALL(brk, "x"),
    CALL(rt_sigaction, "Sxx"), CALL(rt_sigprocmask, "Hxx"), CALL(rt_sigreturn, ""),
    CALL(ioctl, "dIx"), CALL(pread64, "d<ll"), CALL(pwrite64, "dbll"), CALL(readv, "dxd"),
    CALL(writev, "dxd"), CALL(access, "so"), CALL(pipe, "2"), CALL(select, "dxxxx"),
    CALL(sched_yield, ""), CALL(mremap, "xllxx"), CALL(msync, "xlx"), CALL(madvise, "xld"),
    CALL(dup, "d"), CALL(dup2, "dd"), CALL(pause, ""), CALL(nanosleep, "tx"), CALL(alarm, "d"),
    CALL(setitimer, "dxx"), CALL(getpid, ""), CALL(sendfile, "ddxl"), CALL(socket, "DTd"),
    CALL(connect, "dnd"), CALL(accept, "dxx"), CALL(sendto, "dblxnd"), CALL(recvfrom, "d<lxxx"),
    CALL(sendmsg, "dxx"), CALL(recvmsg, "dxx"), CALL(shutdown, "dd"), CALL(bind, "dnd"),
    CALL(listen, "dd"), CALL(getsockname, "dxx"), CALL(getpeername, "dxx"),
    CALL(socketpair, "DTd2"), CALL(setsockopt, "dddbd"), CALL(getsockopt, "dddxx"),
    CALL(clone, "Cxxxx"), CALL(fork, ""), CALL(vfork, ""), CALL(execve, "svx"), CALL(exit, "d"),
    CALL(wait4, "dwxx"), CALL(kill, "dS"), CALL(uname, "x"), CALL(fcntl, "dFx"), CALL(flock, "dd"),
    CALL(fsync, "d"), CALL(fdatasync, "d"), CALL(truncate, "sl"), CALL(ftruncate, "dl"),
    CALL(getcwd, "<l"), CALL(chdir, "s"), CALL(fchdir, "d"), CALL(rename, "ss"), CALL(mkdir, "so"),
    CALL(rmdir, "s"), CALL(creat, "so"), CALL(link, "ss"), CALL(unlink, "s"), CALL(symlink, "ss"),
    CALL(readlink, "s<l"), CALL(chmod, "so"), CALL(fchmod, "do"), CALL(chown, "sdd"),
    CALL(fchown, "ddd"), CALL(lchown, "sdd"), CALL(umask, "o"), CALL(gettimeofday, "xx"),
    CALL(getrlimit, "dx"), CALL(getrusage, "dx"), CALL(sysinfo, "x"), CALL(times, "x"),
    CALL(getuid, ""), CALL(getgid, ""), CALL(setuid, "d"), CALL(setgid, "d"), CALL(geteuid, ""),
    CALL(getegid, ""), CALL(setpgid, "dd"), CALL(getppid, ""), CALL(getpgrp, ""), CALL(setsid, ""),
    CALL(getgroups, "dx"), CALL(setgroups, "dx"), CALL(setresuid, "ddd"), CALL(setresgid, "ddd"),
    CALL(getpgid, "d"), CALL(getsid, "d"), CALL(rt_sigtimedwait, "xxt"), CALL(rt_sigsuspend, "x"),
    CALL(sigaltstack, "xx"), CALL(mknod, "sox"), CALL(statfs, "sx"), CALL(fstatfs, "dx"),
    CALL(prctl, "dxxxx"), CALL(arch_prctl, "xx"), CALL(setrlimit, "dx"), CALL(chroot, "s"),
    CALL(gettid, ""), CALL(getxattr, "ssxl"), CALL(lgetxattr, "ssxl"), CALL(tkill, "dS"),
    CALL(futex, "xUdxxx"), CALL(sched_setaffinity, "dlx"), CALL(sched_getaffinity, "dlx"),
    CALL(getdents64, "dxl"), CALL(set_tid_address, "x"), CALL(fadvise64, "dlld"),
    CALL(clock_gettime, "dx"), CALL(clock_getres, "dx"), CALL(clock_nanosleep, "ddtx"),
    CALL(exit_group, "d"), CALL(epoll_wait, "dxdd"), CALL(epoll_ctl, "dddx"), CALL(tgkill, "ddS"),
    CALL(waitid, "ddxxx"), CALL(inotify_add_watch, "dsx"), CALL(openat, "@sOo"),
    CALL(mkdirat, "@so"), CALL(mknodat, "@sox"), CALL(fchownat, "@sddA"), CALL(newfstatat, "@sxA"),
    CALL(unlinkat, "@sA"), CALL(renameat, "@s@s"), CALL(linkat, "@s@sA"), CALL(symlinkat, "s@s"),
    CALL(readlinkat, "@s<l"), CALL(fchmodat, "@so"), CALL(faccessat, "@so"),
    CALL(pselect6, "dxxxtx"), CALL(ppoll, "xdtx"), CALL(set_robust_list, "xl"),
    CALL(splice, "dxdxlx"), CALL(utimensat, "@sxA"), CALL(epoll_pwait, "dxddx"),
    CALL(fallocate, "dxll"), CALL(accept4, "dxxT"), CALL(eventfd2, "dx"), CALL(epoll_create1, "x"),
    CALL(dup3, "ddx"), CALL(pipe2, "2x"), CALL(prlimit64, "ddxx"), CALL(renameat2, "@s@sx"),
    CALL(getrandom, "xlx"), CALL(memfd_create, "sx"), CALL(execveat, "@svxA"),
    CALL(copy_file_range, "dxdxlx"), CALL(statx, "@sAxx"), CALL(rseq, "xlxx"), CALL(clone3, "xl"),
    CALL(close_range, "ddx"), CALL(faccessat2, "@soA"),
};
/* clang-format on */

const char *trace_signature(long call)
{
    if ((size_t)call < sizeof signatures / sizeof *signatures && signatures[call].is_known)
        return signatures[call].letters;
    return "xxxxxx";
}
