/* Every register comes back from a handler: as it was, or as the handler has changed it. */
#include "shared.h"

#include <cpuid.h>
#include <stddef.h>

enum {
    GENERAL = 15, /* all but rsp, in the order of gregset_t */
    VECTORS = 16,
    XSAVE_UPPER_HALVES = 576,
    CARRY_AND_DIRECTION = 0x401,
    STORM = 300,
};

struct state {
    uint64_t general[GENERAL];
    uint64_t flags;
    uint64_t vectors[VECTORS][4];
    long double x87;
    uint32_t mxcsr;
};

_Static_assert(offsetof(struct state, vectors) == 128 && offsetof(struct state, x87) == 640 &&
                   offsetof(struct state, mxcsr) == 656,
               "as in the assembly code");

__attribute__((used)) static struct state before, after;
__attribute__((used)) static volatile uint8_t has_avx, must_fault, is_spinning;
static _Thread_local int own_number;
static atomic_int handled;

/* Loads `before`, faults or spins, and stores `after`. The spin changes no flag or register. */
void pass_through(void);
#define EACH_GENERAL ".irp r, r8,r9,r10,r11,r12,r13,r14,r15,rdi,rsi,rbp,rbx,rdx,rax,rcx\n"
#define EACH_VECTOR ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
__asm__(".pushsection .text\n"
        "pass_through:\n"
        ".irp r, rbx,rbp,r12,r13,r14,r15\n push %\\r\n .endr\n" EACH_VECTOR
        "movups before + 128 + 32 * \\n(%rip), %xmm\\n\n .endr\n"
        "cmpb $0, has_avx(%rip)\n je 1f\n" EACH_VECTOR
        "vmovups before + 128 + 32 * \\n(%rip), %ymm\\n\n .endr\n"
        "1: fldt before + 640(%rip)\n ldmxcsr before + 656(%rip)\n"
        "lea 2f(%rip), %rax\n lea 3f(%rip), %rcx\n cmpb $0, must_fault(%rip)\n cmove %rcx, %rax\n"
        "mov %rax, next(%rip)\n"
        "push before + 120(%rip)\n popfq\n"
        ".set at, 0\n" EACH_GENERAL "mov before + at(%rip), %\\r\n .set at, at + 8\n .endr\n"
        "3: movb $1, is_spinning(%rip)\n jmp *next(%rip)\n"
        "2: ud2\n"
        "passed:\n"
        ".set at, 0\n" EACH_GENERAL "mov %\\r, after + at(%rip)\n .set at, at + 8\n .endr\n"
        "pushfq\n pop after + 120(%rip)\n cld\n" EACH_VECTOR
        "movups %xmm\\n, after + 128 + 32 * \\n(%rip)\n .endr\n"
        "cmpb $0, has_avx(%rip)\n je 1f\n" EACH_VECTOR
        "vmovups %ymm\\n, after + 128 + 32 * \\n(%rip)\n .endr\n vzeroupper\n"
        "1: fstpt after + 640(%rip)\n stmxcsr after + 656(%rip)\n"
        "push $0x1f80\n ldmxcsr (%rsp)\n pop %rax\n"
        ".irp r, r15,r14,r13,r12,rbp,rbx\n pop %\\r\n .endr\n"
        "ret\n"
        ".popsection");

extern const char passed[] __attribute__((visibility("hidden")));
__attribute__((used)) static const void *volatile next;

static void fill(void)
{
    unsigned unused, features = 0;

    __get_cpuid(1, &unused, &unused, &features, &unused);
    has_avx = features & bit_AVX && features & bit_OSXSAVE;
    for (int i = 0; i < GENERAL; i++)
        before.general[i] = 0x0101010101010101 * (i + 1);
    for (int i = 0; i < VECTORS * 4; i++)
        before.vectors[i / 4][i % 4] = has_avx || i % 4 < 2 ? 0x0001000100010001 * (i + 1) : 0;
    before.flags = 0x202 | CARRY_AND_DIRECTION;
    before.x87 = 1.0L / 3;
    before.mxcsr = 0x7f80;
}

static void compare(void)
{
    printf("general %d, flags %d, vectors %d, x87 %d, mxcsr %d\n",
           !memcmp(before.general, after.general, sizeof before.general),
           before.flags == after.flags,
           !memcmp(before.vectors, after.vectors, sizeof before.vectors), before.x87 == after.x87,
           before.mxcsr == after.mxcsr);
}

static void expect_a_fresh_state_and_spoil_it(void)
{
    uint16_t control, status;

    __asm__ volatile("fnstcw %0; fnstsw %1" : "=m"(control), "=m"(status));
    CHECK(control == 0x37f && status == 0 && __builtin_ia32_stmxcsr() == 0x1f80);
    CHECK(!(__builtin_ia32_readeflags_u64() & 0x400));
    __asm__ volatile(".rept 8; fldpi; .endr; .rept 8; fstp %st; .endr");
    if (has_avx)
        __asm__ volatile("vzeroall");
}

/* It changes `before` likewise. */
static void change_all(int number, siginfo_t *information, void *context)
{
    fpregset_t units = ((ucontext_t *)context)->uc_mcontext.fpregs;
    uint64_t(*upper_halves)[2] = (void *)((char *)units + XSAVE_UPPER_HALVES);
    greg_t *registers = registers_of(context);

    (void)number, (void)information;
    expect_a_fresh_state_and_spoil_it();
    for (int i = 0; i < GENERAL; i++)
        CHECK((uint64_t)++registers[i] == ++before.general[i]);
    for (int i = 0; i < VECTORS; i++) {
        CHECK(++units->_xmm[i].element[0] == (uint32_t)++before.vectors[i][0]);
        CHECK(!has_avx || ++upper_halves[i][1] == ++before.vectors[i][3]);
    }
    units->_st[0].exponent++;
    before.x87 *= 2;
    CHECK(units->mxcsr == before.mxcsr);
    units->mxcsr = before.mxcsr = 0x3f80;
    /* Of these it may change the first two, but neither the interrupt flag nor the I/O level. */
    registers[REG_EFL] ^= CARRY_AND_DIRECTION | 0x3200;
    before.flags ^= CARRY_AND_DIRECTION;
    registers[REG_RIP] = (greg_t)passed;
}

static void a_handler_sees_and_changes_every_register(void)
{
    fill();
    must_fault = true;
    catch_signal(SIGILL, change_all, 0);
    pass_through();
    compare();
}

static void spoil(int number, siginfo_t *information, void *context)
{
    (void)information, (void)context;
    expect_a_fresh_state_and_spoil_it();
    CHECK(own_number == number);
    if (++handled == STORM)
        next = passed;
}

static void *spin(void *unused)
{
    own_number = SIGUSR1;
    pass_through();
    return unused;
}

static void interruptions_leave_every_register_as_it_was(void)
{
    fill();
    must_fault = is_spinning = false;
    catch_signal(SIGUSR1, spoil, 0);
    pthread_t thread = start(spin);

    while (!is_spinning)
        usleep(100);
    for (int sent = 0; sent < STORM; sent++) {
        CHECK(pthread_kill(thread, SIGUSR1) == 0);
        while (handled == sent)
            sched_yield();
    }
    join(thread);
    compare();
}

void run_registers(void)
{
    RUN(a_handler_sees_and_changes_every_register);
    RUN(interruptions_leave_every_register_as_it_was);
}
