/* Internal: what generated stubs are made of. */
#pragma once

#include <janus.h>

/* One imported function, which is found by its name. The constructor fills it in. */
struct janus_import {
    uint64_t path; /* the callgate, or janus_call_kernel */
    uint64_t slot; /* in the linked file, the function's signature */
};

#define JANUS_IMPORT(name, signature)                                                              \
    __attribute__((                                                                                \
        weak, visibility("hidden"),                                                                \
        section(".data.janus_import_" #name))) struct janus_import janus_import_##name = {         \
        0, signature}

struct janus_answer {
    long status;
    uint64_t first;
    uint64_t second;
};

#ifdef __SSE__
#define JANUS_VECTORS                                                                              \
    , "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",     \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#else
#define JANUS_VECTORS
#endif

#ifdef __MMX__
#define JANUS_MMX , "mm0", "mm1", "mm2", "mm3", "mm4", "mm5", "mm6", "mm7"
#else
#define JANUS_MMX
#endif

#ifdef _SOFT_FLOAT
#define JANUS_X87
#else
#define JANUS_X87 , "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)"
#endif

/* The compiler does not see the call, so in an archive it may keep data below the stack pointer. */
#ifdef JANUS_NO_RED_ZONE
#define JANUS_PAST_RED_ZONE(instructions) instructions
#else
#define JANUS_PAST_RED_ZONE(instructions)                                                          \
    "lea -128(%%rsp), %%rsp;" instructions "; lea 128(%%rsp), %%rsp"
#endif

/* No register survives a call, so the compiler saves just those that it needs afterwards. */
#define JANUS_CALLER(name, instructions)                                                           \
    static inline __attribute__((always_inline)) struct janus_answer name(                         \
        const struct janus_import *import, uint64_t a, uint64_t b, uint64_t c, uint64_t d)         \
    {                                                                                              \
        register uint64_t r8 __asm__("r8") = c;                                                    \
        register uint64_t r9 __asm__("r9") = d;                                                    \
                                                                                                   \
        __asm__ volatile(JANUS_PAST_RED_ZONE(instructions)                                         \
                         : "+a"(import), "+D"(a), "+S"(b), "+r"(r8), "+r"(r9)                      \
                         :                                                                         \
                         : "rbx", "rcx", "rdx", "r10", "r11", "r12", "r13", "r14", "r15", "cc",    \
                           "memory" JANUS_VECTORS JANUS_MMX JANUS_X87);                            \
        return (struct janus_answer){(long)a, b, r8};                                              \
    }

JANUS_CALLER(janus_call, "call janus_cross")
JANUS_CALLER(janus_call_scheduler,
             "lea 1f(%%rip), %%rcx; push %%rcx; jmp janus_cross_to_scheduler; 1:")

/* Opens the definition of an export. The arguments are a, b, c and d, as in janus_call. */
#define JANUS_EXPORT(name)                                                                         \
    __attribute__((used, hot, section(".text.janus_export"))) void janus_export_##name(            \
        __attribute__((unused)) uint64_t a, __attribute__((unused)) uint64_t b,                    \
        __attribute__((unused)) uint64_t not_rdx, __attribute__((unused)) uint64_t not_rcx,        \
        __attribute__((unused)) uint64_t c, __attribute__((unused)) uint64_t d)

/* Within an export: its signature, offset and name, for whoever reads the linked file. */
#define JANUS_LIST_EXPORT(name, signature)                                                         \
    __asm__(".pushsection .janus.exports, \"\", @progbits; .long " #signature                      \
            ", janus_export_" #name "; .asciz \"" #name "\"; .popsection")

/* Returns from the export, with three words where C has room for two. It restores no register. */
#define JANUS_REPLY(status, first, second)                                                         \
    do {                                                                                           \
        register uint64_t r8 __asm__("r8") = (second);                                             \
                                                                                                   \
        __asm__ volatile("lea %0, %%rsp; .cfi_remember_state; .cfi_def_cfa %%rsp, 8; ret;"         \
                         ".cfi_restore_state"                                                      \
                         :                                                                         \
                         : "m"(((const uint64_t *)__builtin_dwarf_cfa())[-1]),                     \
                           "D"((long)(status)), "S"((uint64_t)(first)), "r"(r8)                    \
                         : "memory");                                                              \
    } while (0)

/* Makes a region of `size` bytes, shared with the server behind `import`. 0 or an error. */
long janus_share(const struct janus_import *import, size_t size, struct janus_region *region);
