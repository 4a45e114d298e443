#include "kernel/x86/context.h"

static const struct vector_state fresh_vectors = {.x87_control = 0x37f, .mxcsr = DEFAULT_MXCSR};

static void load_vectors(const struct vector_state *vectors)
{
    /* AMD's CPUs before Zen would keep the addresses of the last x87 instruction and operand. */
    __asm__ volatile("fninit");
    if (machine_has(MACHINE_HAS_AVX))
        __asm__ volatile("xrstor64 %0" : : "m"(*vectors), "a"(ENABLED_STATE), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(*vectors));
}

void context_wipe(void)
{
    load_vectors(&fresh_vectors);
    cpu_set_fs_base(0);
}

void context_init(struct context *context, uint64_t ip, uint64_t sp)
{
    context->vectors = fresh_vectors;
    context->registers = (struct registers){
        .rip = ip, .cs = USER_CODE, .rflags = FRESH_FLAGS, .rsp = sp, .ss = USER_DATA};
}

void context_save(struct context *context, const struct registers *registers)
{
    context->registers = *registers;
    context->fs_base = cpu_fs_base();
    if (machine_has(MACHINE_HAS_AVX))
        __asm__ volatile("xsave64 %0" : "+m"(context->vectors) : "a"(ENABLED_STATE), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(context->vectors));
    context_wipe();
}

void context_load(const struct context *context, struct registers *registers)
{
    *registers = context->registers;
    cpu_set_fs_base(context->fs_base);
    load_vectors(&context->vectors);
}
