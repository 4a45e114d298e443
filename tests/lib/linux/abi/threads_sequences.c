/* Restartable sequences, in the area that glibc has registered. */
#include <pthread.h>
#include <sched.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "signal_support.h"

static volatile int is_done;

static struct rseq *own_area(void)
{
    return (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
}

/* Only a restart leads out of the loop. */
static void spin_in_sequence(void)
{
    __asm__ volatile(".pushsection .data; .balign 32; 1: .long 0, 0; .quad 2f, 3f - 2f, 4f;"
                     ".popsection; lea 1b(%%rip), %%rax; mov %%rax, %0;"
                     "2: jmp 2b; 3: .long %c1; 4:"
                     : "=m"(own_area()->rseq_cs)
                     : "i"(RSEQ_SIG)
                     : "rax", "memory");
}

static void *compete(void *unused)
{
    while (!is_done)
        continue;
    return unused;
}

static int count_wrong_cores(const cpu_set_t *all)
{
    cpu_set_t one;
    int wrong = 0;

    for (int core = 0; core < CPU_SETSIZE; core++) {
        CPU_ZERO(&one);
        CPU_SET(core, &one);
        if (CPU_ISSET(core, all))
            wrong += sched_setaffinity(0, sizeof one, &one) || (int)own_area()->cpu_id != core;
    }
    return wrong;
}

int main(void)
{
    cpu_set_t all;
    pthread_t rival;

    sched_getaffinity(0, sizeof all, &all);
    printf("wrong cores: %d\n", count_wrong_cores(&all));
    pthread_create(&rival, NULL, compete, NULL);
    spin_in_sequence();
    printf("after a preemption: %d\n", !own_area()->rseq_cs);
    is_done = 1;
    pthread_join(rival, NULL);

    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = do_nothing}, NULL);
    ualarm(10000, 10000);
    spin_in_sequence();
    ualarm(0, 0);
    (void)fflush(stdout);
    if (fork() == 0)
        _exit(count_wrong_cores(&all));
    int status = -1;

    wait(&status);
    printf("in a child: %#x\n", status);
    SHOW(syscall(SYS_rseq, own_area(), 32, 0, RSEQ_SIG));
    SHOW(syscall(SYS_rseq, own_area(), 32, RSEQ_FLAG_UNREGISTER, 1));
    SHOW(syscall(SYS_rseq, own_area() + 1, 32, 0, RSEQ_SIG));
    SHOW(syscall(SYS_rseq, own_area(), 32, RSEQ_FLAG_UNREGISTER, RSEQ_SIG));
    printf("core without an area: %d\n", (int)own_area()->cpu_id);
    return 0;
}
