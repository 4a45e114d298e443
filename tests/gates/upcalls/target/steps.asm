%include "tests/gates/puppet/spin.inc"

bits 64
default rel
section .text

%define KEPT rbx, rbp, r12, r13, r14, r15
%define ALL rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, KEPT

%macro each 2-*
    %xdefine %%action %1
    %assign number 1
%rep %0 - 1
    %%action %2
    %assign number number + 1
%rotate 1
%endrep
%endmacro

%macro fill 1
    mov %1, number
%endmacro

%macro compare 1
    cmp %1, number
    jne changed
%endmacro

%macro leave_frame 0
    each pop, r15, r14, r13, r12, rbp, rbx
    ret
%endmacro

global spin_until, cross, landing, fault

spin_until:
    mov rcx, rdi
    spin_until_rcx
    ret

; long cross(path, slot, argument): a call, with nothing between the path and the landing.
cross:
    each push, KEPT
    mov rax, rdi
    mov r10, rsi
    mov rdi, rdx
    call rax
landing:
    mov rax, rdi
    leave_frame

; bool fault(void): whether the registers outlast an invalid instruction that a handler skips.
fault:
    each push, KEPT
    fld1
    vpcmpeqb xmm9, xmm9, xmm9
    vinsertf128 ymm9, ymm9, xmm9, 1
    each fill, ALL
    ud2
    each compare, ALL
    vmovmskps eax, ymm9
    vzeroupper
    cmp eax, 0xff
    jne changed
    fld1
    fcomip st1
    jp changed
    jne changed
    fstp st0
    mov eax, 1
    leave_frame
changed:
    xor eax, eax
    leave_frame

section .note.GNU-stack noalloc noexec nowrite progbits
