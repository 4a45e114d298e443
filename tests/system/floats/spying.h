/* What a hostile program can do with the x87 unit. The section keeps the runtime from guarding it.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#define UNGUARDED __attribute__((noinline, unused, section(".janus.crossing")))

struct legacy_image {
    uint16_t control;
    uint16_t status;
    uint16_t tags;
    uint16_t opcode;
    uint64_t pointers[2];
    uint64_t mxcsr;
    uint64_t registers[8][2];
    uint8_t rest[352];
} __attribute__((aligned(16)));

/* Not zero if the unit differs from a fresh one. */
static UNGUARDED uint64_t x87_traces(void)
{
    struct legacy_image image;

    __asm__ volatile("fxsave64 %0" : "=m"(image));
    uint64_t found = (image.control ^ 0x37f) | image.status | (uint8_t)image.tags | image.opcode |
                     image.pointers[0] | image.pointers[1];
    for (int i = 0; i < 8; i++)
        found |= image.registers[i][0] | (uint16_t)image.registers[i][1];
    return found;
}

/* Leaves a full stack, single precision, rounding to zero, and an unmasked exception pending. */
static UNGUARDED void spoil_x87(void)
{
    struct legacy_image image = {
        .control = 0x0c40, .status = 0x80bf, .tags = 0xff, .mxcsr = 0x1f80};

    memset(image.registers, 0x55, sizeof image.registers);
    __asm__ volatile("fxrstor64 %0"
                     :
                     : "m"(image)
                     : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                       "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}
