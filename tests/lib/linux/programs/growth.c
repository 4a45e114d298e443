/* Does each job at two sizes. Prints the instructions for an item, and the memory that it left. */
#include <dirent.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(condition)                                                                            \
    ((condition) ? (void)0 : (dprintf(1, "failed: %s: %m\n", #condition), _exit(1)))
#define TIMES(count) for (long i = 0; i < (count); i++)

enum {
    PAGE = 4096,
    MOST = 20000,
};

static void reap(long count)
{
    int status;

    TIMES(count)
    MUST(wait(&status) > 0 && status == 0);
}

static pid_t must_fork(void)
{
    const pid_t child = fork();

    MUST(child >= 0);
    return child;
}

static void pipeline(long count)
{
    int first[2], ends[2];
    char byte;

    MUST(pipe(first) == 0);
    int input = first[0];

    TIMES(count)
    {
        MUST(pipe(ends) == 0);
        if (must_fork() == 0) {
            close(first[1]);
            while (read(input, &byte, 1) == 1)
                MUST(write(ends[1], &byte, 1) == 1);
            _exit(0);
        }
        close(input);
        close(ends[1]);
        input = ends[0];
    }
    MUST(write(first[1], "x", 1) == 1 && close(first[1]) == 0);
    MUST(read(input, &byte, 1) == 1 && byte == 'x');
    reap(count);
}

static void programs(long count)
{
    TIMES(count)
    {
        if (must_fork() == 0)
            _exit(execl("/proc/self/exe", "it", "return", NULL));
        reap(1);
    }
}

static long names_in(const char *path)
{
    DIR *folder = opendir(path);
    long count = 0;

    MUST(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

static void read_all(const char *path)
{
    static char room[PAGE];
    const int file = open(path, O_RDONLY);

    MUST(file >= 0);
    while (read(file, room, sizeof room) > 0)
        continue;
    close(file);
}

/* As ps does. */
static void listing(long count)
{
    static pid_t children[MOST];
    char path[64];

    TIMES(count)
    if ((children[i] = must_fork()) == 0)
        _exit(pause());
    MUST(names_in("/proc") > count);
    TIMES(count)
    {
        sprintf(path, "/proc/%d/stat", children[i]);
        read_all(path);
        sprintf(path, "/proc/%d/status", children[i]);
        read_all(path);
    }
    TIMES(count)
    MUST(kill(children[i], SIGKILL) == 0 && waitpid(children[i], NULL, 0) > 0);
}

static pthread_barrier_t barrier;

static void *meet(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static pthread_t crowd[MOST];

static void gather(long count)
{
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    pthread_barrier_init(&barrier, NULL, count + 1);
    TIMES(count)
    MUST(pthread_create(&crowd[i], &small, meet, NULL) == 0);
    pthread_barrier_wait(&barrier);
}

static void threads(long count)
{
    gather(count);
    pthread_barrier_wait(&barrier);
    TIMES(count)
    pthread_join(crowd[i], NULL);
}

/* As top -H does. */
static void thread_listing(long count)
{
    char path[300];

    gather(count);
    DIR *folder = opendir("/proc/self/task");

    for (const struct dirent *each; (each = readdir(folder));) {
        if (each->d_name[0] == '.')
            continue;
        sprintf(path, "/proc/self/task/%s/stat", each->d_name);
        read_all(path);
        sprintf(path, "/proc/self/task/%s/status", each->d_name);
        read_all(path);
    }
}

static void mappings(long count)
{
    TIMES(count)
    {
        char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | (i % 2 ? PROT_EXEC : 0),
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        MUST(page != MAP_FAILED);
        *page = 1;
    }
    if (must_fork() == 0)
        _exit(0);
    reap(1);
    read_all("/proc/self/maps");
}

static void heap(long count)
{
    char *pages = malloc(count * PAGE);

    TIMES(count)
    ((volatile char *)pages)[i * PAGE] = 1;
    const pid_t child = must_fork();

    TIMES(count)
    ((volatile char *)pages)[i * PAGE] = 2;
    reap(child != 0);
    free(pages);
}

static void files(long count)
{
    char path[64];

    MUST(mkdir("/tmp/many", 0700) == 0);
    TIMES(count)
    {
        sprintf(path, "/tmp/many/%ld", i);
        const int file = creat(path, 0600);

        MUST(write(file, path, 20) == 20 && close(file) == 0);
    }
    MUST(names_in("/tmp/many") == count);
    TIMES(count)
    {
        sprintf(path, "/tmp/many/%ld", i * 7919 % count);
        MUST(unlink(path) == 0);
    }
    MUST(rmdir("/tmp/many") == 0);
}

static void connections(long count)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int listener = socket(AF_INET, SOCK_STREAM, 0), set = epoll_create1(0);
    struct epoll_event event;
    char byte;

    MUST(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, 8) == 0);
    MUST(getsockname(listener, (void *)&address, &(socklen_t){sizeof address}) == 0);
    TIMES(count)
    {
        const int client = socket(AF_INET, SOCK_STREAM, 0);

        MUST(connect(client, (void *)&address, sizeof address) == 0);
        event = (struct epoll_event){EPOLLIN, {.fd = accept(listener, NULL, NULL)}};
        MUST(epoll_ctl(set, EPOLL_CTL_ADD, event.data.fd, &event) == 0);
        MUST(write(client, "x", 1) == 1 && epoll_wait(set, &event, 1, -1) == 1);
        MUST(read(event.data.fd, &byte, 1) == 1);
    }
}

static void timers(long count)
{
    timer_t timer;

    TIMES(count)
    {
        MUST(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
        MUST(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 1000}, NULL) == 0);
    }
}

static void words(long count)
{
    char **list = calloc(count + 3, sizeof *list);

    TIMES(count + 2)
    list[i] = "return";
    MUST(execv("/proc/self/exe", list) == 0);
    free((void *)list);
}

static const struct job {
    const char *name;
    void (*work)(long count);
    long few;
} JOBS[] = {
    {"pipeline", pipeline, 25},
    {"programs", programs, 25},
    {"listing", listing, 25},
    {"threads", threads, 50},
    {"thread_listing", thread_listing, 50},
    {"mappings", mappings, 600},
    {"heap", heap, 500},
    {"files", files, 1000},
    {"connections", connections, 100},
    {"timers", timers, 100},
    {"words", words, 1500},
};

static long free_kibibytes(void)
{
    struct sysinfo facts;

    sysinfo(&facts);
    return (long)(facts.freeram * facts.mem_unit >> 10);
}

static void measure(const struct job *job, long count)
{
    const long before = free_kibibytes();
    const unsigned long start = __builtin_ia32_rdtsc();

    if (must_fork() == 0) {
        job->work(count);
        _exit(0);
    }
    reap(1);
    const unsigned long ticks = __builtin_ia32_rdtsc() - start;

    dprintf(1, "%s %ld: %lu each, %ldK kept\n", job->name, count, ticks / count,
            before - free_kibibytes());
}

/* The arguments are the factor between the sizes, and the names of jobs. */
int main(int count, char **arguments)
{
    if (!strcmp(arguments[1], "return"))
        return 0;
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    for (char **name = arguments + 2; name < arguments + count; name++) {
        const struct job *job = JOBS;

        while (strcmp(*name, job->name))
            MUST(++job < JOBS + sizeof JOBS / sizeof *JOBS);
        measure(job, job->few);
        measure(job, job->few * strtol(arguments[1], NULL, 10));
    }
    return 0;
}
