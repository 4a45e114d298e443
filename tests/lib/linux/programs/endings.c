/* Does what its first argument names. Most of those must end it. */
#include <signal.h>
#include <stdlib.h>

#include "raw.h"

static volatile char *address;
static _Thread_local volatile long local;

static void read_there(void)
{
    printf("read %d\n", *address);
}

static void write_there(void)
{
    *address = 1;
}

static void jump_there(void)
{
    ((void (*)(void))address)();
}

static void write_code(void)
{
    *(volatile char *)write_code = 1;
}

static void run_data(void)
{
    address = map(1, READ_WRITE);
    *address = (char)0xc3;
    jump_there();
}

static void write_protected(void)
{
    address = map(1, READ_WRITE);
    write_there();
    mprotect((void *)address, PAGE, PROT_READ);
    write_there();
}

static void read_hidden(void)
{
    address = map(1, READ_WRITE);
    write_there();
    mprotect((void *)address, PAGE, PROT_NONE);
    read_there();
}

static void read_unmapped(void)
{
    address = map(1, READ_WRITE);
    write_there();
    munmap((void *)address, PAGE);
    read_there();
}

static void overflow(void)
{
    for (;;)
        __asm__ volatile("sub $4088, %rsp; push %rax");
}

static void use_all_memory(void)
{
    for (long pages = 0;; pages++) {
        if (pages % 16 == 0)
            printf("has %ldK\n", pages * PAGE >> 10);
        address = map(1, READ_WRITE);
        if (*address)
            exit(1);
        write_there();
    }
}

static void old_system_call(void)
{
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}

static void fast_system_call(void)
{
    __asm__ volatile("sysenter" : : "a"(1), "b"(0));
}

/* The return address would be the first that is not canonical. */
static void call_at_the_end(void)
{
    char *end = (char *)(1L << 47) - PAGE;

    mprotect(end - PAGE, PAGE, READ_WRITE | PROT_EXEC);
    end[-2] = 0x0f;
    end[-1] = 0x05;
    __asm__ volatile("jmp *%0" : : "r"(end - 2), "a"(SYS_getppid) : "memory");
}

static void breakpoint(void)
{
    __asm__ volatile("int3");
}

static void divide_in_x87(void)
{
    static const unsigned short unmasked = 0x37b;

    __asm__ volatile("fldcw %0; fld1; fldz; fdivrp; fwait" : : "m"(unmasked));
}

static void spoil_frame(int signal, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

    (void)signal, (void)info;
    registers[REG_EFL] = ~0x100L; /* all but single steps */
    registers[REG_CSGSFS] = 0x0008000800080008;
    registers[REG_RSP] = 1L << 62;
    registers[REG_RIP] = address ? (greg_t)address : (greg_t) "\xfa";
    mprotect((void *)((long)"\xfa" & -PAGE), PAGE, PROT_READ | PROT_EXEC);
}

/* To that address, or else to a `cli`, with the kernel's segments and every privilege's flag. */
static void return_from_signal(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = spoil_frame, .sa_flags = SA_SIGINFO},
              NULL);
    raise(SIGUSR1);
}

static void set_rights(unsigned rights)
{
    __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
}

static void read_with_all_rights(void)
{
    set_rights(0);
    read_there();
}

static void write_with_all_rights(void)
{
    set_rights(0);
    write_there();
}

static void deny_itself(void)
{
    for (;;) {
        set_rights(-1);
        local++;
    }
}

/* For long enough to be preempted often, beside others that do the same. */
static void change_cpu_state(void)
{
    long words[2] = {0, (long)address};
    long base = 0;
    long wrong = 0;

    __asm__ volatile("rdfsbase %0" : "=r"(base));
    for (long round = 0; round < 200; round++) {
        __asm__ volatile("wrfsbase %0; wrgsbase %1" : : "r"(words), "r"(-round * PAGE) : "memory");
        for (int i = 0; i < 2000; i++) {
            long found = 0;

            __asm__ volatile("mov %%fs:8, %0" : "=r"(found));
            wrong += found != words[1];
        }
        long number = round % 2 ? SYS_getppid : SYS_sched_yield;
        __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
    }
    __asm__ volatile("wrfsbase %0" : : "r"(base) : "memory");
    SHOW(wrong);
}

static void use_linux_rights(void)
{
    set_rights(0x55555554);
    SHOW(++local);
}

static void ask_for_more(void)
{
    SHOW(RAW(SYS_mmap, address, PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1));
    SHOW(RAW(SYS_mprotect, address, PAGE, READ_WRITE));
    SHOW(RAW(SYS_munmap, address, 1L << 43) <= 0);
}

static void touch_for_ever(void)
{
    memset(map(128, READ_WRITE), 1, 128 * PAGE);
    address = map(1, READ_WRITE);
    puts("touching");
    for (;;) {
        write_there();
        madvise((void *)address, PAGE, MADV_DONTNEED);
    }
}

static void fail(void)
{
    exit(256 + 3);
}

#define ACT(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*run)(void);
} acts[] = {
    ACT(read_there),
    ACT(write_there),
    ACT(jump_there),
    ACT(write_code),
    ACT(run_data),
    ACT(write_protected),
    ACT(read_hidden),
    ACT(read_unmapped),
    ACT(overflow),
    ACT(use_all_memory),
    ACT(old_system_call),
    ACT(fast_system_call),
    ACT(call_at_the_end),
    ACT(breakpoint),
    ACT(divide_in_x87),
    ACT(return_from_signal),
    ACT(read_with_all_rights),
    ACT(write_with_all_rights),
    ACT(deny_itself),
    ACT(change_cpu_state),
    ACT(use_linux_rights),
    ACT(ask_for_more),
    ACT(touch_for_ever),
    ACT(fail),
    ACT(abort),
};

int main(int count, char **arguments)
{
    address = (char *)(count > 2 ? strtoul(arguments[2], NULL, 0) : 0);
    for (size_t i = 0; i < sizeof acts / sizeof *acts; i++) {
        if (strcmp(acts[i].name, arguments[1]) == 0)
            acts[i].run();
    }
    puts("survived");
    return 0;
}
