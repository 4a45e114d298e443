/* What runtimes do to threads that are running on other cores, all at once. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    PAGE = 4096,
    WORDS = PAGE / sizeof(long),
    USUAL_ROUNDS = 12,
};

static long rounds = USUAL_ROUNDS;
static atomic_bool is_over;
static atomic_long wrong;
static volatile long *pages; /* one for each worker */
static pthread_t workers[WORKERS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long locked_count;
static _Thread_local long own_number;

static void on_poke(int number)
{
    __asm__ volatile("pcmpeqb %%xmm7, %%xmm7" ::: "xmm7");
    wrong += number != SIGUSR1;
}

/* As at a collector's safepoint, the store is tried again until the page is back. */
static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    wrong += number != SIGSEGV || ((long *)info->si_addr - pages) / WORDS != own_number;
    sched_yield();
}

/* The two ends of its page differ by at most one at any moment. */
static void *work(void *argument)
{
    volatile long *page = pages + (own_number = (long)argument) * WORDS;
    long laps = 0;

    for (; !is_over; laps++) {
        register double kept __asm__("xmm7") = (double)laps;
        long result = SYS_getppid;

        __asm__ volatile("syscall" : "+a"(result), "+x"(kept) : : "rcx", "r11");
        wrong += kept != (double)laps || own_number != (long)argument;
        for (int i = 0; i < 100; i++) {
            page[0]++;
            page[WORDS - 1]++;
        }
        pthread_mutex_lock(&mutex);
        locked_count++;
        pthread_mutex_unlock(&mutex);
        if (laps % 64 == own_number)
            usleep(50);
    }
    wrong += page[0] != laps * 100;
    return (void *)laps;
}

static long sum_pages(void)
{
    long sum = 0;

    for (int i = 0; i < WORKERS; i++)
        sum += pages[i * WORDS] + pages[i * WORDS + WORDS - 1];
    return sum;
}

static void stop_the_world(void)
{
    mprotect((void *)pages, WORKERS * PAGE, PROT_READ);
    const long before = sum_pages();

    sched_yield();
    wrong += sum_pages() != before;
    mprotect((void *)pages, WORKERS * PAGE, PROT_READ | PROT_WRITE);
}

static void poke_and_move(long turn)
{
    const pthread_t worker = workers[turn % WORKERS];
    cpu_set_t all, one;

    pthread_kill(worker, SIGUSR1);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_getaffinity(0, sizeof all, &all);
    wrong += pthread_setaffinity_np(worker, sizeof all, turn % 3 ? &all : &one) != 0;
}

static void *spin(void *argument)
{
    for (;;) {
        if (argument)
            munmap(mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
                   PAGE);
    }
    return NULL;
}

static void *end_process(void *way)
{
    if ((long)way == 0)
        execl("/proc/self/exe", "again", "0", NULL);
    if ((long)way == 1)
        _exit(0);
    kill(getpid(), SIGKILL);
    return NULL;
}

/* The child's copy of the pages stands still. One of its threads ends the others as they run. */
static void fork_and_end(long turn)
{
    const pid_t child = fork();
    pthread_t thread;
    int status;

    if (child == 0) {
        const long before = sum_pages();

        pthread_create(&thread, NULL, spin, NULL);
        pthread_create(&thread, NULL, spin, &status);
        sched_yield();
        if (sum_pages() != before)
            _exit(1);
        pthread_create(&thread, NULL, end_process, (void *)(turn % 3));
        spin(NULL);
    }
    kill(child, SIGSTOP);
    kill(child, SIGCONT);
    wrong += waitpid(child, &status, 0) != child || status != (turn % 3 == 2 ? SIGKILL : 0);
}

static void *keep_forking(void *argument)
{
    for (long turn = 0; turn < rounds; turn++)
        fork_and_end(turn);
    return argument;
}

/* An argument is the number of rounds, for a longer trial. */
int main(int count, char **words)
{
    pthread_t forker;
    long laps = 0;

    if (count > 1 && !(rounds = strtol(words[1], NULL, 10)))
        return 0;
    pages = mmap(NULL, WORKERS * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGUSR1, on_poke);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    for (long i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, (void *)i);
    pthread_create(&forker, NULL, keep_forking, NULL);
    for (long turn = 0; pthread_tryjoin_np(forker, NULL) == EBUSY; turn++) {
        stop_the_world();
        poke_and_move(turn);
        poll(NULL, 0, 1);
    }
    is_over = true;
    for (int i = 0; i < WORKERS; i++) {
        void *own;

        pthread_join(workers[i], &own);
        laps += (long)own;
    }
    printf("wrong: %ld, lost under the mutex: %ld\n", wrong, laps - locked_count);
    return 0;
}
