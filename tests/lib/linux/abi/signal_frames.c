/* What a handler finds after each kind of fault, and what becomes of its changes. */
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unwind.h>

#include "signal_support.h"

#define SS_AUTODISARM (1U << 31)
#define FAULT(name, ...)                                                                           \
    if (printf("%s: ", name), !sigsetjmp(back, 1)) {                                               \
        __VA_ARGS__;                                                                               \
        puts("no fault");                                                                          \
    }

enum {
    PAGE = 4096,
    TRAP_FLAG = 0x100,
    DIRECTION_FLAG = 0x400,
    NOTE_OFFSET = 464,
    HEADER_OFFSET = 512,
};

static sigjmp_buf back;
static char *place;
static char alternate[1 << 16];
static volatile int steps;

static void describe_fault(int signal, siginfo_t *info, void *context)
{
    const greg_t *saved = ((ucontext_t *)context)->uc_mcontext.gregs;
    const char *address = info->si_addr == (void *)saved[REG_RIP] ? "rip"
                          : !info->si_addr                        ? "none"
                          : info->si_addr == place                ? "the place"
                                                                  : "elsewhere";

    printf("signal %d, code %d, address %s, trap %lld, error %#llx", signal, info->si_code, address,
           saved[REG_TRAPNO], saved[REG_ERR] & ~1);
    puts(saved[REG_TRAPNO] == 14 && saved[REG_CR2] == (greg_t)place ? ", in cr2" : "");
    siglongjmp(back, 1);
}

static void cause_faults(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    const int file = open("empty", O_RDWR | O_CREAT, 0600);
    const uint16_t control = 0x37b;

    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        handle(signals[i], describe_fault, 0);
    place = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FAULT("read-only", *(volatile char *)place = 1)
    FAULT("not executable", ((void (*)(void))place)())
    munmap(place, PAGE);
    FAULT("unmapped", (void)*(volatile char *)place)
    place = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
    FAULT("past a file's end", (void)*(volatile char *)place)
    place = (char *)-(long)PAGE;
    FAULT("the kernel's half", (void)*(volatile char *)place)
    FAULT("not canonical", (void)*(volatile char *)(1UL << 63))
    FAULT("ud2", __asm__ volatile("ud2"))
    FAULT("int3", __asm__ volatile("int3"))
    FAULT("hlt", __asm__ volatile("hlt"))
    FAULT("division", __asm__ volatile("xor %%ecx, %%ecx; div %%ecx" ::: "rax", "rcx", "rdx"))
    FAULT("x87", __asm__ volatile("fldcw %0; fld1; fldz; fdivrp; fwait" ::"m"(control)))
}

static bool has_avx(void)
{
    return __builtin_cpu_supports("avx");
}

static void change_everything(int signal, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    greg_t *saved = context->uc_mcontext.gregs;
    char *vectors = (char *)context->uc_mcontext.fpregs;
    const uint32_t *note = (uint32_t *)(vectors + NOTE_OFFSET);
    const bool has_xsave = context->uc_flags & 1;

    printf("signal %d: info %ld past the context, which is at %lu mod 16, vectors at %lu mod 64\n",
           signal, (char *)info - (char *)context, (uintptr_t)context % 16,
           (uintptr_t)vectors % 64);
    printf("flags %#lx, segments %#llx, red zone kept %d\n", context->uc_flags & ~1UL,
           saved[REG_CSGSFS], vectors + 512 <= (char *)saved[REG_RSP] - 128);
    printf("magic is right: %d\n", !has_xsave || (note[0] == 0x46505853 && note[1] == note[4] + 4 &&
                                                  *(uint32_t *)(vectors + note[4]) == 0x46505845));
    printf("saved: rcx %lld, r11 %lld, mxcsr %#x, direction %d\n", saved[REG_RCX], saved[REG_R11],
           context->uc_mcontext.fpregs->mxcsr, !!(saved[REG_EFL] & DIRECTION_FLAG));
    printf("own: mxcsr %#x, direction %d, blocked %#lx\n", __builtin_ia32_stmxcsr(),
           !!(__builtin_ia32_readeflags_u64() & DIRECTION_FLAG), blocked_now());
    saved[REG_RIP] += 2;
    saved[REG_RAX] = -ERESTART;
    saved[REG_RCX]++;
    saved[REG_R11]++;
    saved[REG_EFL] |= 0x3001; /* the carry flag, and a privilege that it must not get */
    context->uc_mcontext.fpregs->_xmm[3].element[0] = 77;
    sigaddset(&context->uc_sigmask, SIGHUP);
    sigaddset(&context->uc_sigmask, SIGKILL);
}

static void return_with_changes(void)
{
    long rax = 0, rcx = 5, r11, flags, vector;

    handle(SIGILL, change_everything, SA_RESTART);
    __builtin_ia32_ldmxcsr(0x7f80);
    __asm__ volatile("pxor %%xmm3, %%xmm3; mov $11, %%r11; std; clc; ud2;"
                     "movq %%xmm3, %4; mov %%r11, %2;"
                     "lea -128(%%rsp), %%rsp; pushfq; pop %3; lea 128(%%rsp), %%rsp; cld"
                     : "+a"(rax), "+c"(rcx), "=S"(r11), "=b"(flags), "=d"(vector)
                     :
                     : "xmm3", "r11", "memory", "cc");
    printf("after: rax %ld, rcx %ld, r11 %ld, flags %#lx, xmm3 %ld\n", rax, rcx, r11,
           flags & 0x3401, vector);
    printf("mxcsr %#x, blocked %#lx\n", __builtin_ia32_stmxcsr(), blocked_now());
}

static void wipe_vectors(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
    __asm__ volatile("vzeroall");
}

static void keep_upper_halves(void)
{
    uint64_t wide[4] = {1, 2, 3, 4};

    handle(SIGILL, wipe_vectors, 0);
    if (has_avx())
        __asm__ volatile("vmovdqu %0, %%ymm9; ud2; vmovdqu %%ymm9, %0" : "+m"(wide)::"xmm9");
    printf("ymm9: %lu %lu\n", wide[0], wide[3]);
}

static void count_step(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    if (info->si_code != TRAP_TRACE || ++steps == 3)
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void step(void)
{
    handle(SIGTRAP, count_step, 0);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
    __asm__ volatile("nop; nop; nop; nop; nop");
    printf("steps: %d\n", steps);
}

static void (*spoil)(ucontext_t *context);

static void spoil_frame(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    spoil(context);
}

static void bad_mxcsr(ucontext_t *context)
{
    context->uc_mcontext.fpregs->mxcsr = UINT32_MAX;
}

static void bad_header(ucontext_t *context)
{
    memset((char *)context->uc_mcontext.fpregs + HEADER_OFFSET + 8, 0xff, 16);
    if (!(context->uc_flags & 1))
        bad_mxcsr(context);
}

static void no_magic(ucontext_t *context)
{
    memset((char *)context->uc_mcontext.fpregs + NOTE_OFFSET, 0, 4);
}

static void no_vectors(ucontext_t *context)
{
    context->uc_mcontext.fpregs = NULL;
}

static void unmapped_vectors(ucontext_t *context)
{
    context->uc_mcontext.fpregs = (void *)PAGE;
}

static void wild_rip(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_RIP] = INT64_MAX;
}

static void wild_rsp(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_RSP] = PAGE;
}

static void return_to_spoiled(void)
{
    handle(SIGUSR1, spoil_frame, 0);
    raise(SIGUSR1);
}

#define SPOILED(how) (spoil = (how), puts(#how), IN_CHILD(return_to_spoiled))

static void wild_handler(void)
{
    signal(SIGUSR1, (void (*)(int))INT64_MAX);
    raise(SIGUSR1);
}

static void return_without_frame(void)
{
    __asm__ volatile("xor %%esp, %%esp; syscall" ::"a"(SYS_rt_sigreturn));
}

static void blocked_fault(void)
{
    handle(SIGILL, do_nothing, 0);
    mask(SIG_BLOCK, SIGILL);
    __builtin_trap();
}

static void ignored_fault(void)
{
    signal(SIGILL, SIG_IGN);
    __builtin_trap();
}

static int recurse(const volatile char *outer)
{
    volatile char filler[2000] = {*outer};

    return steps < 0 ? 0 : recurse(filler) + filler[1];
}

static void overflow(void)
{
    handle(SIGSEGV, do_nothing, 0);
    recurse("");
}

static void tell_stack(int signal, siginfo_t *info, void *context)
{
    const stack_t *saved = &((ucontext_t *)context)->uc_stack;
    stack_t now;

    (void)info;
    sigaltstack(NULL, &now);
    printf("signal %d on the alternate stack: %d, flags %#x, saved %#x and %zu\n", signal,
           (uintptr_t)&now - (uintptr_t)alternate < sizeof alternate, now.ss_flags, saved->ss_flags,
           saved->ss_size);
    SHOW(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
    if (signal == SIGSEGV)
        siglongjmp(back, 1);
}

/* Too little of it is left for a frame. */
static void overflow_alternate(void)
{
    long number = SYS_kill;

    handle(SIGUSR1, do_nothing, SA_ONSTACK);
    __asm__ volatile("xchg %%rbx, %%rsp; syscall; xchg %%rbx, %%rsp"
                     : "+a"(number)
                     : "b"(alternate + 400), "D"(getpid()), "S"(SIGUSR1)
                     : "rcx", "r11", "memory");
}

static void use_alternate_stack(void)
{
    stack_t stack = {alternate, 0, sizeof alternate};

    SHOW(sigaltstack(&(stack_t){alternate, 0, 2047}, NULL));
    SHOW(sigaltstack(&(stack_t){alternate, 4, sizeof alternate}, NULL));
    SHOW(sigaltstack(&stack, NULL));
    handle(SIGSEGV, tell_stack, SA_ONSTACK | SA_RESETHAND);
    FAULT("overflow", recurse(""))
    IN_CHILD(overflow_alternate);
    handle(SIGUSR1, tell_stack, SA_ONSTACK);
    stack.ss_flags = (int)SS_AUTODISARM;
    SHOW(sigaltstack(&stack, NULL));
    raise(SIGUSR1);
    sigaltstack(NULL, &stack);
    printf("afterwards: flags %#x, %zu\n", stack.ss_flags, stack.ss_size);
}

static _Unwind_Reason_Code look_for_main(struct _Unwind_Context *frame, void *main)
{
    steps += _Unwind_GetRegionStart(frame) == (uintptr_t)main;
    return _URC_NO_REASON;
}

int main(void);

static void unwind(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info, (void)context;
    steps = 0;
    _Unwind_Backtrace(look_for_main, main);
    printf("the unwinder has reached main: %d\n", steps);
}

int main(void)
{
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    IN_CHILD(cause_faults);
    IN_CHILD(return_with_changes);
    keep_upper_halves();
    step();
    SPOILED(bad_mxcsr);
    SPOILED(bad_header);
    SPOILED(no_magic);
    SPOILED(no_vectors);
    SPOILED(unmapped_vectors);
    SPOILED(wild_rip);
    SPOILED(wild_rsp);
    IN_CHILD(wild_handler);
    IN_CHILD(return_without_frame);
    IN_CHILD(blocked_fault);
    IN_CHILD(ignored_fault);
    IN_CHILD(overflow);
    IN_CHILD(use_alternate_stack);
    handle(SIGUSR2, unwind, 0);
    raise(SIGUSR2);
    return 0;
}
