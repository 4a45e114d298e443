/* The kernel's addresses, selectors and vectors. */
#pragma once

#include "kernel/abi/boot.h"

enum {
    DIRECT_MAP = 0xffff800000000000,  /* RAM, by physical address */
    WINDOW_AREA = 0xffffffff40000000, /* the firmware's tables, a timer and the screen */
    IMAGE_MAP = 0xffffffff80000000,   /* the kernel, by physical address unless a loader moved it */
    APIC_ADDRESS = 0xffffffffbffff000,
    CORE_AREAS = 0xffffffffc0000000,
};

enum {
    /* All that the first page table covers. */
    BOOT_MAPPED_GIB = 4,
    /* Where the image is linked to lie. RAM below it is left to the firmware. */
    LOAD_ADDRESS = 0x100000,
};

/* A core's area, in pages. An unmapped page lies under each stack. */
enum {
    CORE_STACK_PAGE = 1,
    CORE_STACK_PAGES = 3,
    CORE_STATE_PAGE = CORE_STACK_PAGE + CORE_STACK_PAGES,
    CORE_EMERGENCY_PAGE = CORE_STATE_PAGE + 2,
    CORE_EMERGENCY_STACKS = 4,
    CORE_AREA_BYTES = 16 * PAGE_BYTES,
};

/* In the order that syscall and sysret demand. There is no 32-bit code segment to jump to. */
enum {
    KERNEL_CODE = 0x08,
    KERNEL_DATA = 0x10,
    USER_DATA = 0x18 | 3,
    USER_CODE = 0x20 | 3,
    TASK_STATE = 0x28,
    DESCRIPTOR_COUNT = 7,
};

enum {
    KERNEL_CODE_DESCRIPTOR = 0x00af9b000000ffff,
    KERNEL_DATA_DESCRIPTOR = 0x00cf93000000ffff,
    USER_DATA_DESCRIPTOR = 0x00cff3000000ffff,
    USER_CODE_DESCRIPTOR = 0x00affb000000ffff,
};

enum {
    VECTOR_DEBUG = 1,
    VECTOR_NMI = 2,
    VECTOR_DOUBLE_FAULT = 8,
    VECTOR_FIRST_DELIVERABLE = 16, /* the APIC refuses lower ones */
    VECTOR_MACHINE_CHECK = 18,
    EXCEPTION_COUNT = 32,
    VECTOR_LEGACY_PIC = EXCEPTION_COUNT, /* masked, but it may still send spurious ones */
    VECTOR_SETTLE = 63,
    VECTOR_FIRST_LINE = 64,
    VECTOR_SPURIOUS = 255,
    VECTOR_COUNT = 256,
    /* In place of a vector: rcx and r11 are free, so sysret can resume these registers. */
    BY_SYSRET = VECTOR_COUNT,
    VECTOR_STUB_BYTES = 16,
};

enum {
    MSR_APIC_BASE = 0x1b,
    MSR_TSC_ADJUST = 0x3b,
    MSR_XAPIC_STATUS = 0xbd,
    MSR_CAPABILITIES = 0x10a,
    MSR_SYSENTER_CS = 0x174,
    MSR_MISC_ENABLE = 0x1a0,
    MSR_PAT = 0x277,
    MSR_TSC_DEADLINE = 0x6e0,
    MSR_X2APIC_FIRST = 0x800,
    MSR_EFER = 0xc0000080,
    MSR_STAR = 0xc0000081,
    MSR_LSTAR = 0xc0000082,
    MSR_SYSCALL_MASK = 0xc0000084,
    MSR_FS_BASE = 0xc0000100,
    MSR_GS_BASE = 0xc0000101,
    MSR_KERNEL_GS_BASE = 0xc0000102,
};

/* In MSR_APIC_BASE. */
enum {
    APIC_IS_X2APIC = 1 << 10,
    APIC_IS_ENABLED = 1 << 11,
};

enum {
    EFER_SYSCALL = 1 << 0,
    EFER_LONG_MODE = 1 << 8,
    EFER_NO_EXECUTE = 1 << 11,
};
