; Into 64-bit mode: the first core from the boot loader's 32-bit mode, the others from real mode.

%include "kernel/x86/layout.inc"
%include "kernel/x86/paging.inc"
%include "lib/firmware/serial.inc"

%define PHYSICAL(label) (label - IMAGE_MAP)
%define ROOT_INDEX(address) ((address >> 39) & 511)
%define GIB_INDEX(address) ((address >> 30) & 511)
%define NODE (PAGE_PRESENT | PAGE_WRITABLE)

TEXT_SCREEN equ 0xb8000

extern kernel_main, other_core_main, starting_invitation, starting_page_table, starting_stack
extern image_shift, window_directory

; Ends an instruction or datum whose last four bytes are a physical address, which start corrects.
%assign shifted_count 0
%macro shifted 0
..@shifted_%[shifted_count]:
%assign shifted_count shifted_count + 1
%endmacro

%macro node 1
    dd PHYSICAL(%1) + NODE
    shifted
    dd 0
%endmacro

; Four levels, whatever the firmware used.
%macro enable_paging 0
    mov eax, 1 << 5                     ; physical address extension
    mov cr4, eax
    mov eax, PHYSICAL(boot_root)
    shifted
    mov cr3, eax
    mov eax, 0x80000001
    cpuid
    mov ebx, edx
    shr ebx, 20 - 11                    ; only if the CPU has no-execute pages: C names their lack
    and ebx, EFER_NO_EXECUTE
    mov ecx, MSR_EFER
    rdmsr
    or eax, EFER_SYSCALL | EFER_LONG_MODE
    or eax, ebx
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

section .text
bits 32

global start
start:
    cli
    cld
    mov edi, eax
    mov esi, ebx

    ; Where are we? In both versions, the second word of the loader's information is free.
    lea esp, [ebx + 8]
    call .here
.here:
    pop ebp
    sub ebp, PHYSICAL(.here)
    mov [ebp + PHYSICAL(image_shift)], ebp
    mov ecx, (shifted_places.end - shifted_places) / 4
.correct:
    mov eax, [ebp + PHYSICAL(shifted_places) + 4 * (ecx - 1)]
    add [ebp + eax - 4], ebp
    loop .correct

    mov ecx, NODE_ENTRIES
.map:
    lea eax, [ecx - 1]
    shl eax, 12
    lea eax, [eax + ebp + NODE]
    mov [ebp + PHYSICAL(boot_image_pages) + 8 * (ecx - 1)], eax
    loop .map

    mov eax, 0x80000001
    cpuid
    bt edx, 29
    jnc unfit_cpu

    enable_paging
    lgdt [ebp + PHYSICAL(boot_descriptors.pointer)]
    jmp far [ebp + PHYSICAL(long_mode_pointer)]

; A machine with such a CPU has a BIOS, and so a screen in text mode. A missing port reads as ready.
unfit_cpu:
    lea esi, [ebp + PHYSICAL(unfit_message)]
    mov edi, TEXT_SCREEN
.next:
    mov dx, SERIAL_LINE_STATUS
    in al, dx
    test al, SERIAL_STATUS_FIFO_EMPTY
    jz .next
    mov dx, SERIAL_DATA
    lodsb
    out dx, al
    cmp al, ' '
    jb .shown
    mov ah, SCREEN_TEXT_INVERSE >> 8
    stosw
.shown:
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
    mov eax, 1
    cpuid
    shr ebx, 24                         ; its APIC id
    lea eax, [rbx + 1]
    xor ecx, ecx
    lock cmpxchg [rel starting_invitation], ecx
    jne .too_late
    mov rax, [rel starting_page_table]
    mov cr3, rax
    mov rsp, [rel starting_stack]
    call other_core_main
.too_late:
    hlt
    jmp .too_late

section .rodata
; Copied to the start of a low frame, which is then its code segment.
bits 16
global trampoline, trampoline_end
trampoline:
    cli
    cld
    o32 lgdt [cs:.pointer - trampoline]
    enable_paging
    o32 jmp far [cs:.entry - trampoline]
.entry:
    dd PHYSICAL(other_long_mode)
    shifted
    dw KERNEL_CODE
.pointer:
    dw 2 * 8 - 1
    dd PHYSICAL(boot_descriptors)
    shifted
trampoline_end:

long_mode_pointer:
    dd PHYSICAL(long_mode)
    shifted
    dw KERNEL_CODE

unfit_message:
    db "janus: kernel: cannot go on: this CPU has no 64-bit mode", 13, 10, 0

; The first gibibytes where we run now and in the direct map; the window; and the kernel itself.
section .data align=4096
boot_root:
    node boot_low
    times ROOT_INDEX(DIRECT_MAP) - 1 dq 0
    node boot_low
    times ROOT_INDEX(IMAGE_MAP) - ROOT_INDEX(DIRECT_MAP) - 1 dq 0
    node boot_high
boot_low:
%assign gib 0
%rep BOOT_MAPPED_GIB
    node boot_directories + gib * PAGE_BYTES
%assign gib gib + 1
%endrep
    times NODE_ENTRIES - BOOT_MAPPED_GIB dq 0
boot_high:
    times GIB_INDEX(WINDOW_AREA) dq 0
    node window_directory
    node boot_image_directory
    dq 0
boot_image_directory:
    node boot_image_pages
    times NODE_ENTRIES - 1 dq 0
boot_image_pages:
    times NODE_ENTRIES dq 0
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
    shifted

shifted_places:
%assign place 0
%rep shifted_count
    dd PHYSICAL(..@shifted_%[place])
%assign place place + 1
%endrep
.end:

section .bss align=16
    resb 4 * PAGE_BYTES
boot_stack_top:

section .note.GNU-stack noalloc noexec nowrite progbits
