/* Users, capabilities, limits, nice values and prctl. */
#include <grp.h>
#include <sys/fsuid.h>
#include <sys/personality.h>
#include <sys/times.h>
#include <time.h>

#include "processes.h"

enum {
    SOME_CAPABILITIES = 0x1ff, /* a host may lack others */
    MAY_READ_ALL = 1 << 1 | 1 << 2,
    MAY_KILL = 1 << 5,
    MAY_SET_USERS = 1 << 7,
    SEQUENCES = 60,
};

static uint32_t header[2] = {0x20080522};

static void show_ids(void)
{
    uint32_t ids[6], sets[6];

    getresuid(ids, ids + 1, ids + 2);
    getresgid(ids + 3, ids + 4, ids + 5);
    syscall(SYS_capget, header, sets);
    dprintf(1, "users %u %u %u %u, groups %u %u %u, capabilities %x %x %x\n", ids[0], ids[1],
            ids[2], setfsuid(-1), ids[3], ids[4], ids[5], sets[0] & SOME_CAPABILITIES,
            sets[1] & SOME_CAPABILITIES, sets[2]);
}

/* With a second thread, libc makes each call twice. */
static void change_at_random(unsigned seed)
{
    if (seed % 2)
        start_thread(pause_for_ever, NULL);
    for (int step = 0; step < 8; step++) {
        const int a = rand_r(&seed) % 4 - 1, b = rand_r(&seed) % 4 - 1, c = rand_r(&seed) % 4 - 1;
        const int kind = rand_r(&seed) % 7;

        errno = 0;
        (void)!(kind == 0   ? setuid(a)
                : kind == 1 ? setreuid(a, b)
                : kind == 2 ? setresuid(a, b, c)
                : kind == 3 ? setgid(a)
                : kind == 4 ? setregid(a, b)
                : kind == 5 ? setresgid(a, b, c)
                            : setfsuid(a));
        dprintf(1, "%d ", errno);
    }
    show_ids();
}

static void other_groups(void)
{
    gid_t groups[3] = {30, 10, 20};

    SHOW(setgroups(3, groups));
    SHOW(getgroups(0, NULL));
    SHOW(getgroups(2, groups));
    SHOW(getgroups(3, groups) == 3 ? groups[0] * 10000 + groups[1] * 100 + groups[2] : 0);
    SHOW(syscall(SYS_setgroups, 65537, groups));
    SHOW(syscall(SYS_setgroups, 1, 8));
    SHOW(status_of(CHILD(_exit(getgroups(0, NULL))), 0));
    SHOW(setuid(5));
    SHOW(setgroups(0, NULL));
    SHOW(prctl(PR_GET_DUMPABLE) == 1);
}

static long set_capabilities(uint32_t effective, uint32_t permitted, uint32_t inheritable)
{
    return syscall(SYS_capset, header, (uint32_t[6]){effective, permitted, inheritable});
}

static void capabilities(void)
{
    uint32_t unknown[2] = {1};

    close(creat("secret", 0));
    SHOW(syscall(SYS_capget, unknown, NULL));
    SHOW(unknown[0]);
    SHOW(prctl(PR_CAPBSET_DROP, 3));
    SHOW(prctl(PR_CAPBSET_READ, 3));
    SHOW(prctl(PR_CAPBSET_READ, 64));
    SHOW(prctl(PR_SET_KEEPCAPS, 1));
    SHOW(setuid(5));
    show_ids();
    SHOW(setuid(6));
    SHOW(open("secret", O_RDONLY));
    SHOW(kill(getppid(), 0));
    SHOW(set_capabilities(MAY_READ_ALL | MAY_KILL, SOME_CAPABILITIES, 0));
    SHOW(open("secret", O_RDONLY) > 0);
    SHOW(kill(getppid(), 0));
    SHOW(set_capabilities(MAY_SET_USERS, MAY_SET_USERS, MAY_SET_USERS));
    SHOW(set_capabilities(0, SOME_CAPABILITIES, 0));
    SHOW(prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, 7, 0, 0));
    SHOW(prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, 6, 0, 0));
    SHOW(setuid(6));
    execl("/proc/self/exe", "again", "1", NULL);
}

static void root_without_capabilities(void)
{
    SHOW(set_capabilities(0, 0, 0));
    SHOW(open("secret", O_RDONLY));
    SHOW(chown("secret", 1, 1));
    SHOW(setuid(5));
}

static void limits(void)
{
    struct rlimit limit;

    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){10, 20}));
    SHOW(dup2(1, 9));
    SHOW(fcntl(1, F_DUPFD, 9));
    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){21, 20}));
    SHOW(getrlimit(16, &limit));
    SHOW(status_of(CHILD(getrlimit(RLIMIT_NOFILE, &limit), _exit((int)limit.rlim_max)), 0));
    SHOW(setpriority(PRIO_PROCESS, 0, 100));
    SHOW(status_of(CHILD(_exit(getpriority(PRIO_PROCESS, 0))), 0));
    SHOW(setpriority(PRIO_PROCESS, 0, 5));
    SHOW(setuid(54321));
    SHOW(getpriority(PRIO_USER, 0));
    SHOW(setpriority(PRIO_PROCESS, 0, 4));
    SHOW(setpriority(PRIO_PROCESS, getppid(), 19));
    SHOW(setpriority(3, 0, 0));
    SHOW(syscall(SYS_ioprio_set, 1, 0, 1 << 13));
    SHOW(syscall(SYS_ioprio_set, 1, 0, 4 << 13));
    SHOW(syscall(SYS_ioprio_set, 1, 0, 2 << 13 | 5));
    SHOW(status_of(CHILD(SHOW(syscall(SYS_ioprio_get, 1, 0))), 0));
    SHOW(setrlimit(RLIMIT_NOFILE, &(struct rlimit){10, 21}));
    SHOW(prlimit(getppid(), RLIMIT_NOFILE, NULL, &limit));
    SHOW(setrlimit(RLIMIT_NPROC, &(struct rlimit){2, 2}));
    const pid_t child = CHILD(_exit(0));

    SHOW(CHILD(_exit(0)));
    SHOW(status_of(child, 0));
    SHOW(status_of(CHILD(_exit(0)), 0));
}

static void usage(void)
{
    struct rusage usage;
    struct tms ticks;

    status_of(CHILD(while (clock() < CLOCKS_PER_SEC / 25) continue), 0);
    SHOW(getrusage(RUSAGE_CHILDREN, &usage));
    SHOW(usage.ru_utime.tv_sec || usage.ru_utime.tv_usec + usage.ru_stime.tv_usec >= 30000);
    SHOW(usage.ru_minflt > 0);
    SHOW(times(&ticks) != -1 && ticks.tms_cutime + ticks.tms_cstime >= 2);
    SHOW(getrusage(RUSAGE_THREAD, &usage));
    SHOW(getrusage(2, &usage));
    SHOW(getrusage(RUSAGE_SELF, (void *)8));
}

static void settings(void)
{
    char name[16];
    void *base;

    SHOW(prctl(PR_SET_NAME, "a name that is too long"));
    SHOW(prctl(PR_GET_NAME, name) ? 0 : strlen(name));
    SHOW(prctl(PR_SET_NAME, 8));
    SHOW(prctl(PR_SET_PDEATHSIG, 65));
    SHOW(prctl(PR_SET_DUMPABLE, 2));
    SHOW(prctl(9999));
    SHOW(personality(ADDR_NO_RANDOMIZE));
    SHOW(personality(0xffffffff));
    SHOW(syscall(SYS_arch_prctl, 0x1003, &base) == 0 && base == (void *)pthread_self());
    SHOW(syscall(SYS_arch_prctl, 0x1002, 1UL << 63));
}

int main(int count, char **words)
{
    (void)words;
    if (count > 1) {
        show_ids();
        return 0;
    }
    for (unsigned seed = 0; seed < SEQUENCES; seed++)
        status_of(CHILD(change_at_random(seed)), 0);
    IN_CHILD(other_groups);
    IN_CHILD(capabilities);
    IN_CHILD(root_without_capabilities);
    IN_CHILD(limits);
    IN_CHILD(usage);
    IN_CHILD(settings);
    return 0;
}
