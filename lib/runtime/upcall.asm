; A component's own side of an upcall: it saves what the kernel left in the CPU, runs the hooks, and
; resumes. Only a program that calls janus_take_upcalls links it.

%include "lib/freestanding/macros.inc"
%include "lib/runtime/crossing.inc"

extern janus_self, janus_set_fs_base, janus_wipe_x87

bits 64
default rel

section .bss.janus_upcall_hooks nobits alloc noexec write align=8
hooks:
    resq 1

section .janus.upcall progbits alloc exec nowrite align=16

; Copies all of a struct upcall but its flags, from rsi to rdi.
%macro copy_upcall 0
    mov ecx, upcall.is_full / 8
    rep movsq
%endmacro

; rbx holds the address of the thread's struct upcall.
%define UPCALL(field) [rbx + upcall.%+field]
%define STATE(field) [rbx + upcall.state + registers.%+field]
%define CONTEXT(field) [rbx - janus_context.upcall + janus_context.%+field]
%define FEATURES dword [janus_self + janus_self.features]
%define MACHINE dword [janus_self + janus_self.machine]

XSAVE_HEADER equ 512
UPPER_HALVES equ 576
SAVES_AVX equ 4
SAVES_X87_SSE_AVX equ 7

function janus_take_upcalls
    mov [hooks], rdi
    lea rdi, [janus_upcall_entry]
    mov esi, janus_context.upcall
    mov eax, SYS_UPCALLS_SET
    syscall
    ret
.end:

; Does what the kernel would, for an interruption at the caller's next instruction.
function janus_upcall_now
    mov edi, [abs gs:scb.thread]
    imul rdi, rdi, STACK_STRIDE
    add rdi, [janus_self + janus_self.first_context]
    mov rax, [rdi + janus_context.thread_pointer]
    add rdi, janus_context.upcall
    mov byte [rdi + upcall.is_full], 1
    mov byte [rdi + upcall.is_pending], 0
    mov [rdi + upcall.fs_base], rax
    pop rcx
    mov rdx, rsp
    mov eax, ss
    mov esi, cs
    lea rsp, [rdi + upcall.state + registers_size]
    push_all rax, rdx
    pushfq
    push_all rsi, rcx, 0, UPCALL_INTERRUPTION
    each_register push_all
    jmp janus_upcall_entry
.end:

function janus_upcall_entry
    mov rbx, rdi
    mov r12, [hooks]
    call [r12 + janus_upcall_hooks.place]
    mov rbp, STATE(rbp)
    test rax, rax
    jz janus_no_room_for_upcall

    ; While is_full is set, a stack that has no room gets the report of the first fault.
    lea r13, [rax - janus_interrupted_size]
    and r13, -64
    mov rsp, r13
    push qword STATE(rip)       ; so that a backtrace goes on through the interrupted code
    push rbp
    mov rbp, rsp
    mov rsi, rbx
    lea rdi, [r13 + janus_interrupted.upcall]
    copy_upcall
    test MACHINE, MACHINE_HAS_AVX
    jz .save_without_avx
    xor eax, eax
    lea rdi, [r13 + XSAVE_HEADER]
    mov ecx, (UPPER_HALVES - XSAVE_HEADER) / 8
    rep stosq
    mov eax, SAVES_X87_SSE_AVX
    xor edx, edx
    xsave64 [r13]
    vzeroupper
    jmp .saved
.save_without_avx:
    fxsave64 [r13]
.saved:
    mov byte UPCALL(is_held), 1
    mov byte UPCALL(is_full), 0

    ; The interrupted code may have borrowed the x87 unit, or been about to cross.
    call janus_wipe_x87
    ldmxcsr [default_mxcsr]
    mov rdi, CONTEXT(thread_pointer)
    call set_fs_base
    mov rdi, r13
    call [r12 + janus_upcall_hooks.handle]

    mov rdi, [r13 + janus_interrupted.upcall + upcall.fs_base]
    call set_fs_base
    fninit                      ; some CPUs' fxrstor keeps the last instruction's addresses
    fxrstor64 [r13]
    test MACHINE, MACHINE_HAS_AVX
    jz .loaded
    vzeroupper
    test byte [r13 + XSAVE_HEADER], SAVES_AVX
    jz .loaded
%assign n 0
%rep 16
    vinsertf128 ymm%[n], ymm%[n], [r13 + UPPER_HALVES + 16 * n], 1
%assign n n + 1
%endrep
.loaded:
    mov byte UPCALL(is_full), 1
    mov byte UPCALL(is_held), 0
    lea rsi, [r13 + janus_interrupted.upcall]
    mov rdi, rbx
    copy_upcall
    mov eax, SYS_UPCALL_RESUME
    syscall
.end:

; If a fault has led here, the kernel reports that one.
function janus_no_room_for_upcall
    ud2
.end:

set_fs_base:
    test FEATURES, USES_FS
    jnz janus_set_fs_base
    ret

default_mxcsr:
    dd DEFAULT_MXCSR

section .note.GNU-stack noalloc noexec nowrite progbits
