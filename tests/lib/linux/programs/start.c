/* What a program finds when it starts, and what a system call leaves as it was. */
#include <elf.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>

#include "raw.h"

extern char **environ;
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern const Elf64_Ehdr __ehdr_start;
extern const char _start[];
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static _Thread_local volatile int local = 17;
static volatile char data[3 * PAGE] = {1, [2 * PAGE] = 2};
static volatile char zeros[3 * PAGE + 5];

static void show_auxiliary_vector(void)
{
    SHOW(getauxval(AT_PAGESZ));
    SHOW(getauxval(AT_PHDR) - (uintptr_t)&__ehdr_start);
    SHOW(getauxval(AT_PHNUM) == __ehdr_start.e_phnum);
    SHOW(getauxval(AT_ENTRY) == (uintptr_t)_start);
    SHOW(getauxval(AT_SECURE));
    SHOW(getauxval(AT_UID) == getuid());
    puts((const char *)getauxval(AT_PLATFORM));
    SHOW(memcmp((const void *)getauxval(AT_RANDOM), (char[16]){0}, 16) != 0);
}

static void show_variables(void)
{
    long sum = 0;

    for (size_t i = 0; i < sizeof zeros; i++)
        sum += zeros[i];
    data[PAGE] = 5;
    SHOW(sum);
    SHOW(data[0] + data[PAGE] + data[2 * PAGE]);
    SHOW(local++);
}

/* The general registers that a call keeps, then xmm0 to xmm15, the flags, MXCSR and st0. */
struct state {
    uint64_t general[12];
    uint64_t vectors[16][2];
    uint64_t flags, mxcsr, x87;
};

static struct state before, after;
static uint64_t saved_sp;

#define EACH_GENERAL ".set at, 0\n.irp r, rdi,rsi,rdx,rbx,rbp,r8,r9,r10,r12,r13,r14,r15\n"
#define EACH_VECTOR ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"

/* With a stack pointer that nothing may use. Then it writes to an untouched page, if rbx is one. */
long call_with_state(long number);
__asm__(".pushsection .text\n"
        "call_with_state: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rdi, %rax\n" EACH_GENERAL
        "mov before+at(%rip), %\\r\n.set at, at+8\n.endr\n" EACH_VECTOR
        "movups before+96+16*\\n(%rip), %xmm\\n\n.endr\n"
        "ldmxcsr before+360(%rip); fildq before+368(%rip); pushq before+352(%rip); popfq\n"
        "mov %rsp, saved_sp(%rip); mov $8, %rsp\n"
        "syscall; mov %rsp, (%rbx)\n"
        "mov saved_sp(%rip), %rsp; pushfq; popq after+352(%rip); cld\n"
        "stmxcsr after+360(%rip); fistpq after+368(%rip)\n"
        "pushq $0x1f80; ldmxcsr (%rsp); pop %rcx\n" EACH_GENERAL
        "mov %\\r, after+at(%rip)\n.set at, at+8\n.endr\n" EACH_VECTOR
        "movups %xmm\\n, after+96+16*\\n(%rip)\n.endr\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n"
        ".popsection");
__attribute__((used)) static void *const used_by_assembly[] = {&before, &after, &saved_sp};

static long changes_state(long number, long a, long b, long c)
{
    const uint64_t *untouched = (uint64_t *)map(1, READ_WRITE);

    for (size_t i = 0; i < sizeof before; i++)
        ((char *)&before)[i] = (char)(i * 7 + 1);
    before.general[0] = a;
    before.general[1] = b;
    before.general[2] = c;
    before.general[3] = (uint64_t)untouched;
    before.flags = 0xec3; /* carry, zero, sign, direction and overflow */
    before.mxcsr = 0x7f80;
    after = (struct state){0};
    SHOW(call_with_state(number) == -ENOSYS);
    return memcmp(&before, &after, sizeof before) != 0 || *untouched != 8;
}

static void show_bad_arguments(void)
{
    char *pages = map(2, PROT_READ);
    uint64_t base = 0;

    munmap(pages + PAGE, PAGE);
    SHOW(RAW(SYS_write, 1, pages + PAGE, 1));
    SHOW(RAW(SYS_write, 1, -1, 2));
    SHOW(RAW(SYS_write, 7, "x", 1));
    SHOW(RAW(SYS_write, 1, 0, 0));
    SHOW(RAW(SYS_writev, 1, 8, 1));
    SHOW(RAW(SYS_writev, 1, (&(struct iovec){pages + PAGE, 1}), 1));
    SHOW(RAW(SYS_writev, 1, pages, 1025));
    SHOW(RAW(SYS_uname, pages));
    SHOW(RAW(SYS_fstat, 1, pages));
    SHOW(RAW(SYS_clock_gettime, CLOCK_MONOTONIC, pages));
    SHOW(RAW(SYS_readlink, 8, &base, 1));
    SHOW(RAW(SYS_arch_prctl, 0x1002, 1UL << 47));
    SHOW(RAW(SYS_arch_prctl, 0x1003, &base) == 0 && base - (uintptr_t)&local < PAGE);
    SHOW(RAW(SYS_read, 0, &base, 1));
    SHOW(RAW(SYS_close, 0));
    SHOW(RAW(SYS_read, 0, &base, 1));
}

static long microseconds(void)
{
    struct timeval now = {0};

    SHOW(gettimeofday(&now, NULL));
    return now.tv_sec * 1000000 + now.tv_usec;
}

static void show_time(void)
{
    struct timespec span = {0, 2000000};
    const long start = microseconds();

    SHOW(labs(start / 1000000 - time(NULL)) < 60);
    SHOW(usleep(2000));
    SHOW(RAW(SYS_nanosleep, &span));
    SHOW(microseconds() - start >= 4000);
    SHOW(RAW(SYS_clock_nanosleep, CLOCK_REALTIME, TIMER_ABSTIME, &span));
    SHOW(RAW(SYS_nanosleep, (&(struct timespec){0, -1})));
    SHOW(RAW(SYS_nanosleep, 0));
    SHOW(RAW(SYS_gettimeofday, 8));
    SHOW(RAW(SYS_clock_getres, CLOCK_MONOTONIC, &span));
    SHOW(RAW(SYS_clock_getres, CLOCK_MONOTONIC, 0));
    SHOW(RAW(SYS_clock_getres, CLOCK_MONOTONIC, 8));

    clockid_t own = 0;
    SHOW(pthread_getcpuclockid(pthread_self(), &own));
    SHOW(RAW(SYS_clock_gettime, own, &span));
    SHOW(RAW(SYS_clock_getres, own, &span));
}

int main(int count, char **arguments)
{
    (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    for (int i = 1; i < count; i++)
        printf("argument '%s'\n", arguments[i]);
    for (char **each = environ; *each; each++)
        printf("variable '%s'\n", *each);
    show_auxiliary_vector();
    show_variables();
    SHOW(changes_state(SYS_getppid, 1, 2, 3));
    SHOW(changes_state(SYS_write, 1, (long)"written\n", 8));
    SHOW(changes_state(SYS_sched_yield, 1, 2, 3));
    /* Those of Janus's own kernel mean nothing here. */
    SHOW(changes_state(0x4a00, 1, 2, 3));
    SHOW(changes_state(0x4a01, 1, 2, 3));
    SHOW(changes_state(0x4a03, 1, 2, 3));
    SHOW(changes_state(-1, 1, 2, 3));
    show_time();
    show_bad_arguments();
    SHOW(local);
    return 0;
}
