/* The calls that an instance has besides those of lib/posix/call_list.h. */
#pragma once

/* clang-format off */

#define LINUX_SCHEDULING_CALLS(X) \
    X(getcpu) X(getrandom) X(sched_get_priority_max) X(sched_get_priority_min) X(sched_getaffinity) \
    X(sched_getattr) X(sched_getparam) X(sched_getscheduler) X(sched_rr_get_interval) \
    X(sched_setaffinity) X(sched_setattr) X(sched_setparam) X(sched_setscheduler) X(sched_yield) \
    X(setdomainname) X(sethostname) X(sysinfo) X(uname) X(rseq)

/* Memory. */
#define LINUX_MEMORY_CALLS(X) \
    X(brk) X(get_mempolicy) X(madvise) X(mbind) X(membarrier) X(migrate_pages) X(mincore) X(mlock) \
    X(mlock2) X(mlockall) X(mmap) X(move_pages) X(mprotect) X(mremap) X(msync) X(munlock) \
    X(munlockall) X(munmap) X(pkey_alloc) X(pkey_free) X(pkey_mprotect) X(set_mempolicy)

/* Processes and futexes. */
#define LINUX_PROCESS_CALLS(X) \
    X(arch_prctl) X(capget) X(capset) X(clone) X(clone3) X(execve) X(execveat) X(exit) \
    X(exit_group) X(fork) X(futex) X(get_robust_list) X(getegid) X(geteuid) X(getgid) X(getgroups) \
    X(getpgid) X(getpgrp) X(getpid) X(getppid) X(getpriority) X(getresgid) X(getresuid) \
    X(getrlimit) X(getrusage) X(getsid) X(gettid) X(getuid) X(ioprio_get) X(ioprio_set) \
    X(personality) X(pidfd_open) X(pidfd_send_signal) X(prctl) X(prlimit64) X(ptrace) \
    X(set_robust_list) X(set_tid_address) X(setfsgid) X(setfsuid) X(setgid) X(setgroups) X(setns) \
    X(setpgid) X(setpriority) X(setregid) X(setresgid) X(setresuid) X(setreuid) X(setrlimit) \
    X(setsid) X(setuid) X(times) X(unshare) X(vfork) X(wait4) X(waitid)

/* Signals and time. */
#define LINUX_SIGNAL_CALLS(X) \
    X(adjtimex) X(alarm) X(clock_adjtime) X(clock_getres) X(clock_gettime) X(clock_nanosleep) \
    X(clock_settime) X(getitimer) X(gettimeofday) X(kill) X(nanosleep) X(pause) X(rt_sigaction) \
    X(rt_sigpending) X(rt_sigprocmask) X(rt_sigqueueinfo) X(rt_sigreturn) X(rt_sigsuspend) \
    X(rt_sigtimedwait) X(rt_tgsigqueueinfo) X(setitimer) X(settimeofday) X(sigaltstack) \
    X(signalfd) X(signalfd4) X(tgkill) X(time) X(timer_create) X(timer_delete) \
    X(timer_getoverrun) X(timer_gettime) X(timer_settime) X(tkill)

/* System V's and POSIX's ways between processes. */
#define LINUX_EXCHANGE_CALLS(X) \
    X(mq_getsetattr) X(mq_notify) X(mq_open) X(mq_timedreceive) X(mq_timedsend) X(mq_unlink) \
    X(msgctl) X(msgget) X(msgrcv) X(msgsnd) X(semctl) X(semget) X(semop) X(semtimedop) X(shmat) \
    X(shmctl) X(shmdt) X(shmget)

/* Files. */
#define LINUX_FILE_CALLS(X) \
    X(chroot) X(fgetxattr) X(flistxattr) X(fremovexattr) X(fsetxattr) X(getxattr) \
    X(inotify_add_watch) X(inotify_init) X(inotify_init1) X(inotify_rm_watch) X(lgetxattr) \
    X(listxattr) X(llistxattr) X(lremovexattr) X(lsetxattr) X(mount) X(name_to_handle_at) \
    X(open_by_handle_at) X(pivot_root) X(readahead) X(removexattr) X(setxattr) X(swapoff) X(swapon) \
    X(sync_file_range) X(umount2)

/* Pipes, sockets and terminals. */
#define LINUX_STREAM_CALLS(X) X(epoll_pwait2) X(splice) X(tee) X(vmsplice)

#define LINUX_CALLS(X) \
    LINUX_SCHEDULING_CALLS(X) LINUX_MEMORY_CALLS(X) LINUX_PROCESS_CALLS(X) LINUX_SIGNAL_CALLS(X) \
    LINUX_EXCHANGE_CALLS(X) LINUX_FILE_CALLS(X) LINUX_STREAM_CALLS(X)

/* clang-format on */
