/* The files of /proc and /sys agree with what the system calls say. */
#include <dirent.h>
#include <elf.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "file_show.h"

enum {
    PAGE = 4096,
};

static char text[1 << 20] __attribute__((aligned(8)));
static size_t length;

/* In small pieces, as a shell reads. */
static char *load(const char *format, ...)
{
    char path[64];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    const int file = MUST(open(path, O_RDONLY));

    length = 0;
    for (ssize_t step; (step = MUST(read(file, text + length, 100)));)
        length += step;
    text[length] = '\0';
    close(file);
    return text;
}

static void show_line(const char *from, const char *start)
{
    const char *line = strstr(from, start);

    printf("%.*s\n", line ? (int)strcspn(line, "\n") : 0, line);
}

static long number_after(const char *from, const char *label)
{
    return number_in(strstr(from, label) + strlen(label));
}

/* Counted from 1, as proc(5) does. */
static const char *field(const char *stat, int number)
{
    for (stat = strrchr(stat, ')'); number-- > 2 && stat;)
        stat = strchr(stat + 1, ' ');
    return stat ? stat + 1 : NULL;
}

static int count_names(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;

    for (struct dirent *each; (each = readdir(folder));)
        count += number_in(each->d_name) > 0;
    closedir(folder);
    return count;
}

static void *rest(void *unused)
{
    return pause(), unused;
}

static void do_nothing(void)
{
}

static void own_state(void)
{
    char name[16];
    pthread_t thread;
    sigset_t set;

    MUST(prctl(PR_SET_NAME, "a) b"));
    MUST(setpriority(PRIO_PROCESS, 0, 19));
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 200}));
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    sigprocmask(SIG_SETMASK, &set, NULL);
    /* So that the ids have a gap. */
    for (int i = 0; i < 8; i++)
        in_child(do_nothing);
    pthread_create(&thread, NULL, rest, NULL);
    SHOW(pthread_setname_np(thread, "resting") ?: pthread_getname_np(thread, name, sizeof name));
    puts(name);
    MUST(kill(getpid(), SIGUSR2));
    SHOW(count_names("/proc/self/task"));
    printf("%.8s\n", strchr(load("/proc/self/stat"), '('));
    SHOW(number_in(text) == getpid() && number_in(field(text, 4)) == getppid());
    SHOW(number_in(field(text, 5)) == getpgrp() && number_in(field(text, 6)) == getsid(0));
    printf("%.4s %.7s\n", field(text, 7), field(text, 18));
    SHOW(strtoul(field(text, 28), NULL, 10) - (unsigned long)&set < 65536);
    SHOW(field(text, 52) && !field(text, 53));
    load("/proc/self/status");
    for (const char **each = (const char *[]){"Name:", "Umask:", "State:", "Uid:", "Threads:",
                                              "ShdPnd:", "SigBlk:", NULL};
         *each; each++)
        show_line(text, *each);
    show_line(load("/proc/self/limits"), "Max open files");
    SHOW(dprintf(open("/proc/self/oom_score_adj", O_WRONLY | O_TRUNC), "1000\n"));
    SHOW(write(open("/proc/self/oom_score_adj", O_WRONLY), "1001", 4));
    SHOW(number_in(load("/proc/self/oom_score_adj")));
}

static void others(void)
{
    const pid_t child = MUST(fork());
    siginfo_t info;

    if (child == 0)
        _exit(raise(SIGSTOP) + 3);
    MUST(waitid(P_PID, child, &info, WSTOPPED));
    show_line(load("/proc/%d/status", child), "State:");
    SHOW(count_names("/proc"));
    const int held = MUST(openat(open("/proc/self", O_PATH), "../1/stat", O_RDONLY));

    SHOW(read(held, text, 2));
    MUST(kill(child, SIGCONT));
    MUST(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
    printf("%.2s", field(load("/proc/%d/stat", child), 3));
    printf("%s", field(text, 52));
    SHOW(*load("/proc/%d/cmdline", child));
    snprintf(text, sizeof text, "/proc/%d/stat", child);
    const int stale = MUST(open(text, O_RDONLY));

    MUST(wait(NULL));
    SHOW(read(stale, text, 10));
}

static const char *line_for(const char *file, const void *address)
{
    for (char *line = load(file), *rest; *line; line = strchr(line, '\n') + 1) {
        const unsigned long start = strtoul(line, &rest, 16);

        if (*rest == '-' && (unsigned long)address - start < strtoul(rest + 1, NULL, 16) - start)
            return line;
    }
    return "";
}

static void memory(void)
{
    const int file = make_file("mapped", 0600);
    char *fenced = mmap(NULL, 12 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    MUST(ftruncate(file, 3 * PAGE) | mprotect(fenced + PAGE, 10 * PAGE, PROT_READ | PROT_WRITE));
    const char *line =
        line_for("/proc/self/maps", mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 2 * PAGE));

    printf("%.15s\n", strchr(line, ' '));
    SHOW(strchr(line, '/') - line);
    show_line(line, "/mapped");
    show_line(line_for("/proc/self/maps", &file), "[");
    memset(fenced + PAGE, 1, 3 * PAGE);
    line = line_for("/proc/self/smaps", fenced + PAGE);
    show_line(line, "rw");
    show_line(line, "Size:");
    show_line(line, "Rss:");
    SHOW(number_in(load("/proc/self/statm")) > 12);
    MUST(lseek(file, 77, SEEK_SET) | fcntl(file, F_SETFD, FD_CLOEXEC));
    show_line(load("/proc/self/fdinfo/%d", file), "pos:");
    show_line(text, "flags:");
}

static void machine(void)
{
    struct sysinfo facts;
    struct utsname names;
    int processors = 0;

    MUST(sysinfo(&facts) | uname(&names));
    SHOW(number_after(load("/proc/meminfo"), "MemTotal:") == (long)(facts.totalram / 1024));
    SHOW(labs(number_in(load("/proc/uptime")) - facts.uptime) < 30);
    SHOW(labs(number_after(load("/proc/stat"), "btime") + facts.uptime - time(NULL)) < 30);
    for (char *at = load("/proc/cpuinfo"); (at = strstr(at, "processor\t:")); at++)
        processors++;
    SHOW(strstr(text, " sse2 ") != NULL);
    SHOW(processors == get_nprocs() && processors <= get_nprocs_conf());
    SHOW(getloadavg((double[3]){0}, 3));
    SHOW(number_in(strrchr(load("/proc/loadavg"), ' ')) >= getpid());
    SHOW(!strncmp(load("/proc/sys/kernel/osrelease"), names.release, strlen(names.release)));
    SHOW(strstr(load("/proc/version"), names.release) != NULL);
    SHOW(strlen(load("/proc/sys/kernel/random/uuid")));
    SHOW(number_in(load("/proc/sys/kernel/ngroups_max")));
    SHOW(strstr(load("/proc/mounts"), "proc /proc proc rw,") != NULL);
    SHOW(strstr(load("/proc/self/mountinfo"), " / /proc rw,") != NULL);
    show_line(load("/proc/filesystems"), "nodev\tproc");
}

int main(int count, char **words)
{
    (void)count;
    SHOW(!strcmp(load("/proc/self/cmdline"), words[0]) && length == strlen(words[0]) + 1);
    puts(load("/proc/self/environ"));
    for (const Elf64_auxv_t *each = (void *)load("/proc/self/auxv"); each->a_type; each++) {
        if (each->a_type == AT_ENTRY)
            SHOW(each->a_un.a_val == getauxval(AT_ENTRY));
    }
    return in_child(own_state) | in_child(others) | in_child(memory) | in_child(machine);
}
