/* Preemption, affinities, policies, and the registers that a call or a preemption must keep. */
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#define SHOW(call)                                                                                 \
    (errno = 0, result = (long)(call),                                                             \
     printf("%s = %ld %s\n", #call, result, result < 0 ? strerror(errno) : ""))

enum {
    SPINNERS = 6,
    LAPS = 3,
};

static long result;
static atomic_int turn;
static _Thread_local long own_number;

/* None of them makes a call, so only preemption lets the next have its turn. */
static void *take_turns(void *argument)
{
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const long number = own_number = (long)argument;
    double vector = (double)number;
    long double x87 = number;

    fesetround(modes[number % 3]);
    for (int lap = 0; lap < LAPS; lap++) {
        while (turn % SPINNERS != number)
            __asm__ volatile("pause" : "+x"(vector), "+t"(x87));
        turn++;
    }
    return (void *)(long)(own_number == number && vector == (double)number && x87 == number &&
                          fegetround() == modes[number % 3]);
}

static void spin_in_turns(void)
{
    pthread_t threads[SPINNERS];

    for (long i = 0; i < SPINNERS; i++)
        pthread_create(&threads[i], NULL, take_turns, (void *)i);
    for (int i = 0; i < SPINNERS; i++) {
        void *kept;

        pthread_join(threads[i], &kept);
        printf("spinner %d kept its state: %ld\n", i, (long)kept);
    }
}

static void call_without_stack(void)
{
    long number = SYS_sched_yield, flags, kept = 0x1234;
    double vector = 2.5;

    __asm__ volatile("mov %%rsp, %%r12; xor %%esp, %%esp; std; stc; syscall; mov %%r12, %%rsp;"
                     "lea -128(%%rsp), %%rsp; pushfq; pop %1; lea 128(%%rsp), %%rsp; cld"
                     : "+a"(number), "=b"(flags), "+d"(kept), "+x"(vector)
                     :
                     : "rcx", "r11", "r12", "memory", "cc");
    printf("without a stack: %ld, flags %#lx, %#lx, %g\n", number, flags & 0x401, kept, vector);
}

static void visit_cores(void)
{
    cpu_set_t all, one;
    int strays = 0;

    SHOW(sched_getaffinity(0, sizeof all, &all));
    for (int core = 0; core < CPU_SETSIZE; core++) {
        CPU_ZERO(&one);
        CPU_SET(core, &one);
        if (CPU_ISSET(core, &all))
            strays += sched_setaffinity(0, sizeof one, &one) || sched_getcpu() != core;
    }
    printf("strays: %d\n", strays);
    CPU_ZERO(&one);
    SHOW(sched_setaffinity(0, sizeof one, &one));
    SHOW(syscall(SYS_sched_getaffinity, 0, 4, &one));
    SHOW(syscall(SYS_sched_getaffinity, 0, sizeof one, NULL));
    SHOW(sched_getaffinity(-1, sizeof one, &one));
}

static void *note_order(void *letter)
{
    printf("%s runs\n", (char *)letter);
    return NULL;
}

/* The last visit has left this thread, and so its new ones, with one core. */
static void run_by_priority(void)
{
    static const int priorities[] = {10, 30, 20, 30};
    static char *const names[] = {"low", "first high", "middle", "second high"};
    pthread_t threads[4];
    pthread_attr_t attributes;

    SHOW(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){50}));
    SHOW(sched_getscheduler(0));
    pthread_attr_init(&attributes);
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
    for (int i = 0; i < 4; i++) {
        pthread_attr_setschedparam(&attributes, &(struct sched_param){priorities[i]});
        pthread_create(&threads[i], &attributes, note_order, names[i]);
    }
    note_order("main");
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    SHOW(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){1}));
    SHOW(sched_setscheduler(0, SCHED_RR, &(struct sched_param){100}));
    SHOW(sched_setscheduler(0, 77, &(struct sched_param){0}));
    SHOW(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}));
    SHOW(sched_get_priority_max(SCHED_RR));
    SHOW(sched_get_priority_min(SCHED_OTHER));
    SHOW(setuid(1000));
    SHOW(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}));
}

int main(void)
{
    char bytes[1000];

    spin_in_turns();
    call_without_stack();
    visit_cores();
    run_by_priority();
    SHOW(getrandom(bytes, sizeof bytes, 0));
    SHOW(getrandom(bytes, 1, 64));
    SHOW(syscall(SYS_getrandom, 8, 1, 0));
    SHOW(syscall(SYS_uname, 1UL << 63));
    SHOW(syscall(SYS_sysinfo, -4096L));
    SHOW(syscall(9999));
    return 0;
}
