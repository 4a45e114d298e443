; Into 64-bit mode: the first core from the boot loader's 32-bit mode, the others from real mode.

%include "kernel/x86/layout.inc"
%include "kernel/x86/paging.inc"
%include "kernel/abi/serial.inc"

%define PHYSICAL(label) (label - IMAGE_MAP)
%define ROOT_INDEX(address) ((address >> 39) & 511)
%define NODE (PAGE_PRESENT | PAGE_WRITABLE)

MULTIBOOT_MAGIC equ 0x1badb002
MULTIBOOT_FLAGS equ 1 << 1 | 1 << 16    ; we want a memory map, and give our own load address

global image_map_in_header
image_map_in_header equ IMAGE_MAP

extern kernel_main, other_core_main, starting_page_table, starting_stack

%macro enable_paging 0
    mov eax, 1 << 5                     ; physical address extension
    mov cr4, eax
    mov eax, PHYSICAL(boot_root)
    mov cr3, eax
    mov ecx, MSR_EFER
    rdmsr
    or eax, EFER_SYSCALL | EFER_LONG_MODE | EFER_NO_EXECUTE
    wrmsr
    mov eax, 1 << 31 | 1 << 4 | 1       ; paging and protection, with the caches on
    mov cr0, eax
%endmacro

%macro clear_segments 0
    xor eax, eax
    mov ss, eax
    mov ds, eax
    mov es, eax
    mov fs, eax
    mov gs, eax
%endmacro

section .start progbits alloc exec nowrite align=16
bits 32

header:
    dd MULTIBOOT_MAGIC, MULTIBOOT_FLAGS, -(MULTIBOOT_MAGIC + MULTIBOOT_FLAGS)
    dd PHYSICAL(header), PHYSICAL(header)
    dd 0, 0                             ; load the whole file, with no bss
    dd PHYSICAL(start)

global start
start:
    cld
    mov edi, eax
    mov esi, ebx

    mov eax, 0x80000001
    cpuid
    not edx
    test edx, 1 << 29 | 1 << 20
    jnz unfit_cpu

    enable_paging
    lgdt [PHYSICAL(boot_descriptors.pointer)]
    jmp KERNEL_CODE:PHYSICAL(long_mode)

unfit_cpu:
    mov esi, PHYSICAL(unfit_message)
.next:
    mov dx, SERIAL_LINE_STATUS
    in al, dx
    test al, SERIAL_STATUS_FIFO_EMPTY
    jz .next
    mov dx, SERIAL_DATA
    outsb
    cmp byte [esi], 0
    jne .next
.stop:
    hlt
    jmp .stop

bits 64
long_mode:
    clear_segments
    mov edi, edi
    mov esi, esi
    mov rsp, boot_stack_top
    mov rax, kernel_main
    call rax

other_long_mode:
    clear_segments
    mov rax, .linked
    jmp rax
.linked:
    mov rax, [rel starting_page_table]
    mov cr3, rax
    mov rsp, [rel starting_stack]
    call other_core_main

section .rodata
; Copied to the start of a low frame, which is then its code segment.
bits 16
global trampoline, trampoline_end
trampoline:
    cli
    cld
    o32 lgdt [cs:.pointer - trampoline]
    enable_paging
    jmp dword KERNEL_CODE:PHYSICAL(other_long_mode)
.pointer:
    dw 2 * 8 - 1
    dd PHYSICAL(boot_descriptors)
trampoline_end:

unfit_message:
    db "janus: kernel: cannot go on: this CPU lacks 64-bit mode or no-execute pages", 13, 10, 0

; The first gibibytes three times: where we run now, in the direct map, and where we are linked.
section .data align=4096
boot_root:
    dq PHYSICAL(boot_low) + NODE
    times ROOT_INDEX(DIRECT_MAP) - 1 dq 0
    dq PHYSICAL(boot_low) + NODE
    times ROOT_INDEX(IMAGE_MAP) - ROOT_INDEX(DIRECT_MAP) - 1 dq 0
    dq PHYSICAL(boot_high) + NODE
boot_low:
%assign gib 0
%rep BOOT_MAPPED_GIB
    dq PHYSICAL(boot_directories) + gib * PAGE_BYTES + NODE
%assign gib gib + 1
%endrep
    times NODE_ENTRIES - BOOT_MAPPED_GIB dq 0
boot_high:
    times NODE_ENTRIES - 2 dq 0
    dq PHYSICAL(boot_directories) + NODE, 0
boot_directories:
%assign page 0
%rep BOOT_MAPPED_GIB * NODE_ENTRIES
    dq page << 21 | NODE | PAGE_LARGE
%assign page page + 1
%endrep

boot_descriptors:
    dq 0, KERNEL_CODE_DESCRIPTOR
.pointer:
    dw .pointer - boot_descriptors - 1
    dd PHYSICAL(boot_descriptors)

section .bss align=16
    resb 4 * PAGE_BYTES
boot_stack_top:

section .note.GNU-stack noalloc noexec nowrite progbits
