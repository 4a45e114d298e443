/* Prints the instructions that some calls take, alone and beside a crowd of waiters and children.
 */
#include <linux/futex.h>
#include <x86intrin.h>

#include "tests/lib/linux/abi/processes.h"

enum {
    CROWD = 500,
    ROUNDS = 32,
};

static uint32_t crowded, words[CROWD], quiet[ROUNDS];

static void *wait_on(void *word)
{
    return (void *)syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 0, NULL);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void wake_nobody(int round)
{
    syscall(SYS_futex, &quiet[round], FUTEX_WAKE_PRIVATE, 1);
}

static void find_a_process(int round)
{
    (void)round;
    getpgid(1);
}

static void wait_for_none(int round)
{
    (void)round;
    waitpid(-1, NULL, WNOHANG);
}

static void make_a_thread(int round)
{
    (void)round;
    result_of(start_thread(do_nothing, NULL));
}

static void fork_and_execute(int round)
{
    (void)round;
    status_of(CHILD(execl("/proc/self/exe", "it", "again", NULL)), 0);
}

static void count(const char *company, const char *name, void (*work)(int))
{
    work(0);
    const uint64_t start = __rdtsc();

    for (int round = 0; round < ROUNDS; round++)
        work(round);
    dprintf(1, "%s %s %llu\n", company, name, (__rdtsc() - start) / ROUNDS);
}

static void count_all(const char *company)
{
    count(company, "wake", wake_nobody);
    count(company, "find", find_a_process);
    count(company, "wait", wait_for_none);
    count(company, "thread", make_a_thread);
}

static void fill_with_zombies(void)
{
    static int tasks = 2 + 3 * CROWD;
    pid_t child;

    while ((child = vfork()) > 0)
        tasks++;
    if (child == 0)
        _exit(0);
    dprintf(1, "refused at %d: %s\n", tasks, strerror(errno));
    wait(NULL);
    dprintf(1, "room again: %#x\n", status_of(CHILD(_exit(1)), 0));
}

int main(int argument_count, char **arguments)
{
    (void)arguments;
    if (argument_count > 1)
        return 0;
    (void)CHILD(pause());
    count("few", "program", fork_and_execute);
    count_all("few");
    for (int i = 0; i < CROWD; i++)
        (void)CHILD(pause());
    for (int i = 0; i < CROWD; i++) {
        start_thread(wait_on, &crowded);
        start_thread(wait_on, &words[i]);
    }
    while (syscall(SYS_futex, &crowded, FUTEX_REQUEUE_PRIVATE, 0, CROWD, &crowded) < CROWD)
        sched_yield();
    count_all("many");
    fill_with_zombies();
    return 0;
}
