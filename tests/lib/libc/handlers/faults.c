/* What a handler learns of each kind of fault, and the ways out of it. */
#include "shared.h"

#include <sys/mman.h>

enum {
    PAGE = 4096,
    IS_WRITE = 2,
    TRAP_FLAG = 0x100,
};

static const int FAULT_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
static const uint64_t NON_CANONICAL = 1ULL << 63;

static sigjmp_buf escape;
static siginfo_t seen;
static gregset_t seen_registers;
static stack_t seen_stack;
static char other_stack[OTHER_STACK_BYTES];

static void note_and_leave(int number, siginfo_t *information, void *context)
{
    seen = *information;
    memcpy(seen_registers, registers_of(context), sizeof seen_registers);
    CHECK(sigaltstack(NULL, &seen_stack) == 0);
    siglongjmp(escape, number);
}

static void show(const char *name, void (*provoke)(void *), void *address)
{
    if (sigsetjmp(escape, 1) == 0) {
        provoke(address);
        printf("%s: no signal\n", name);
        return;
    }
    const char *place = seen.si_addr == (void *)seen_registers[REG_RIP] ? "the instruction"
                        : !seen.si_addr                                 ? "nothing"
                        : seen.si_addr == address                       ? "the operand"
                                                                        : "elsewhere";
    printf("%s: signal %d, code %d, trap %d, write %d, at %s\n", name, seen.si_signo, seen.si_code,
           (int)seen_registers[REG_TRAPNO], !!(seen_registers[REG_ERR] & IS_WRITE), place);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `code` is a string of assembly. */
#define PROVOKER(name, code)                                                                       \
    static void name(void *address)                                                                \
    {                                                                                              \
        __asm__ volatile(code : "+D"(address) : : "rax", "rcx", "rdx", "xmm0", "xmm1", "memory");  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

PROVOKER(load, "mov (%%rdi), %%al")
PROVOKER(store, "movb $1, (%%rdi)")
PROVOKER(jump, "jmp *%%rdi")
PROVOKER(halt, "hlt")
PROVOKER(divide, "xor %%ecx, %%ecx; div %%ecx")
PROVOKER(invalid, "ud2")
PROVOKER(breakpoint, "int3")
PROVOKER(divide_in_x87, "movw $0x37b, (%%rdi); fldcw (%%rdi); fld1; fldz; fdivrp; fwait")

static void each_kind_of_fault(void)
{
    static const char constant[] = "constant";
    static char variable[16];

    show("null pointer", load, NULL);
    show("low address", store, (void *)PAGE);
    show("constant", store, (void *)constant);
    show("jump to data", jump, variable);
    show("kernel", load, (void *)-(1L << 40));
    show("non-canonical", load, (void *)NON_CANONICAL);
    show("privileged", halt, NULL);
    show("division", divide, NULL);
    show("invalid", invalid, NULL);
    show("breakpoint", breakpoint, NULL);
    show("x87", divide_in_x87, variable);
}

static void open_page(int number, siginfo_t *information, void *context)
{
    (void)number, (void)context;
    seen = *information;
    CHECK(mprotect((void *)((uintptr_t)seen.si_addr & -PAGE), PAGE, PROT_READ | PROT_WRITE) == 0);
}

static void a_handler_can_mend_the_cause(void)
{
    volatile char *pages = mmap(NULL, 2L * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(pages != MAP_FAILED);
    show("reserved", load, (char *)pages + 1);
    catch_signal(SIGSEGV, open_page, 0);
    pages[PAGE + 5] = 7;
    printf("mended at %td: %d\n", (char *)seen.si_addr - pages, pages[PAGE + 5]);
    catch_signal(SIGSEGV, note_and_leave, 0);
    CHECK(mprotect((char *)pages + PAGE, PAGE, PROT_READ) == 0);
    show("protected", store, (char *)pages + PAGE);
    CHECK(munmap((char *)pages, 2L * PAGE) == 0);
    show("unmapped", store, (char *)pages + PAGE);
}

static volatile int steps;

static void count_step(int number, siginfo_t *information, void *context)
{
    CHECK(number == SIGTRAP && information->si_code == TRAP_TRACE);
    if (++steps == 4)
        registers_of(context)[REG_EFL] &= ~TRAP_FLAG;
}

static void start_stepping(int number, siginfo_t *information, void *context)
{
    (void)number, (void)information;
    registers_of(context)[REG_RIP] += 2;
    registers_of(context)[REG_EFL] |= TRAP_FLAG;
}

static void a_handler_can_skip_and_step(void)
{
    catch_signal(SIGILL, start_stepping, SA_RESETHAND);
    catch_signal(SIGTRAP, count_step, 0);
    __asm__ volatile("ud2; .rept 8; nop; .endr" : : : "memory");
    printf("%d steps, and the default is back: %d\n", steps, signal(SIGILL, SIG_DFL) == SIG_DFL);
}

static void fault_again(int number, siginfo_t *information, void *context)
{
    if (++steps < 3)
        load(NULL);
    note_and_leave(number, information, context);
}

static void a_handler_can_fault_if_its_signal_is_open(void)
{
    steps = 0;
    catch_signal(SIGSEGV, fault_again, SA_NODEFER);
    show("nested", store, NULL);
    printf("%d deep\n", steps);
}

static volatile bool goes_on = true;

/* NOLINTNEXTLINE(misc-no-recursion): to the stack's end. */
static __attribute__((noinline)) int recurse(bool with_calls)
{
    volatile char frame[100] = {0};

    /* The stack must not run out inside the C library, where no handler could run. */
    if (with_calls)
        CHECK(write(STDOUT_FILENO, "", 0) == 0);
    return goes_on ? recurse(with_calls) + frame[0] : 0;
}

static void *overflow_twice(void *unused)
{
    use_other_stack(other_stack);
    for (volatile int with_calls = 0; with_calls < 2; with_calls++) {
        if (sigsetjmp(escape, 1) == 0)
            recurse(with_calls);
        printf("overflow: signal %d, code %d, on the other stack %d, near the stack pointer %d\n",
               seen.si_signo, seen.si_code, seen_stack.ss_flags == SS_ONSTACK,
               labs((long)seen.si_addr - seen_registers[REG_RSP]) < PAGE);
    }
    use_other_stack(NULL);
    return unused;
}

static void an_overflow_is_handled_on_the_other_stack(void)
{
    catch_signal(SIGSEGV, note_and_leave, SA_ONSTACK);
    overflow_twice(NULL);
    join(start(overflow_twice));
}

void run_faults(void)
{
    for (size_t i = 0; i < sizeof FAULT_SIGNALS / sizeof *FAULT_SIGNALS; i++)
        catch_signal(FAULT_SIGNALS[i], note_and_leave, 0);
    RUN(each_kind_of_fault);
    RUN(a_handler_can_mend_the_cause);
    RUN(a_handler_can_skip_and_step);
    RUN(a_handler_can_fault_if_its_signal_is_open);
    RUN(an_overflow_is_handled_on_the_other_stack);
}
