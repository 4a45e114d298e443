; The ways between a program and the library OS. None of them touches the program's stack.
;
; This code is in .text, so the composer sees that it uses FS and the x87 unit. The runtime then
; wipes both before each call to another component, which keeps the program's state from them.
;
; Whoever interrupts a core has first set its task's is_alerted. So an interruption of the library OS
; itself needs no action, but in the few instructions after the last look at that flag, which start
; again. Nothing has to be masked on the way in or out.

%include "kernel/abi/fault.inc"
%include "kernel/abi/syscall.inc"
%include "lib/freestanding/macros.inc"
%include "lib/linux/core/entry.inc"

extern janus_self, janus_set_fs_base
extern linux_serve_call, linux_serve_upcall, linux_serve_alert, linux_serve_copy_fault

bits 64
default rel
section .text

EFAULT equ 14
EAGAIN equ 11
ENAMETOOLONG equ 36
REGISTER_WORDS equ registers_size / 8

%define MACHINE dword [janus_self + janus_self.machine]
%define UPCALL(register) rdi + upcall.state + registers.%+register

; vectors XSAVE FXSAVE: runs the instruction that this CPU has, for the task in rbx. Changes rax and rdx.
%macro vectors 2
    mov eax, VECTOR_STATE_PARTS
    xor edx, edx
    test MACHINE, MACHINE_HAS_AVX
    jnz %%extended
    %2 [rbx + program_state.vectors]
    jmp %%done
%%extended:
    %1 [rbx + program_state.vectors]
%%done:
%endmacro

; unless_within START END ELSE: jumps unless the upcall's rip lies there. Changes rax and rcx.
%macro unless_within 3
    mov rax, [UPCALL(rip)]
    lea rcx, [%1]
    sub rax, rcx
    cmp rax, %2 - %1
    jae %3
%endmacro

; The kernel reflects a syscall instruction here, in place of the runtime's entry. The return
; address is in rcx and the program's stack pointer in r11; rsp is the thread's context.
function janus_linux_entry
    mov rsp, [rsp + janus_context.linux_task]
    mov [rsp + registers.rsp], r11
    mov [rsp + registers.rip], rcx
    lea rsp, [rsp + registers.rsp]
    pushfq
    pop r11
    lea rsp, [rsp - registers.rsp + registers.error]
    push ENTERED_BY_CALL
    each_register push_all
    mov rbx, rsp
    test r11d, AWKWARD_FLAGS
    jz .save
    push 0
    popfq
.save:
    vectors xsave64, fxsave64
    ; Without these instructions, only arch_prctl can have set it.
    test MACHINE, MACHINE_HAS_FSGSBASE
    jz .serve
    rdfsbase rax
    mov [rbx + program_state.fs_base], rax
.serve:
    mov rdi, rbx
    call linux_serve_call
resume:
    mov rdi, [rbx + program_state.fs_base]
    call janus_set_fs_base
    vectors xrstor64, fxrstor64
    cmp qword [rbx + registers.vector], ENTERED_BY_CALL
    jne resume_by_kernel
last_steps:
    cmp byte [rbx + TASK_IS_ALERTED], 0
    jne serve_alert
    push qword [rbx + registers.rflags]
    popfq
    each_register pop_all
    mov rcx, [rsp + registers.rip - registers.vector]
    mov r11, [rsp + registers.rflags - registers.vector]
    mov rsp, [rsp + registers.rsp - registers.vector]
    jmp rcx
after_last_steps:

; From is_full on, an interruption waits for the kernel, which delivers it with the program's state.
resume_by_kernel:
    mov ebp, [abs gs:scb.thread]
    imul rbp, rbp, STACK_STRIDE
    add rbp, [janus_self + janus_self.first_context]
    add rbp, janus_context.upcall
    mov byte [rbp + upcall.is_full], 1
    cmp byte [rbx + TASK_IS_ALERTED], 0
    jne .alerted
    mov rsi, rbx
    lea rdi, [rbp + upcall.state]
    mov ecx, REGISTER_WORDS
    rep movsq
resume_upcall:
    mov eax, SYS_UPCALL_RESUME
    syscall
    ud2
resume_by_kernel.alerted:
    mov byte [rbp + upcall.is_full], 0
serve_alert:
    mov rdi, rbx
    call linux_serve_alert
    jmp resume
janus_linux_entry.end:

function linux_resume
    mov rbx, rdi
    mov rsp, rdi
    jmp resume
.end:

; rsp and rdi hold the struct upcall in the thread's context.
function linux_upcall_entry
    mov rax, [UPCALL(rip)]
    sub rax, [janus_self + janus_self.base]
    mov rcx, HEAP_AREA
    cmp rax, rcx
    jb .in_library_os

    mov rbp, rdi
    mov rbx, [rbp - janus_context.upcall + janus_context.linux_task]
    mov rsp, rbx
    lea rsi, [rbp + upcall.state]
    mov rdi, rbx
    mov ecx, REGISTER_WORDS
    rep movsq
    mov rax, [rbp + upcall.fs_base]
    mov [rbx + program_state.fs_base], rax
    mov rsi, [rbp + upcall.address]
    mov byte [rbp + upcall.is_full], 0
    vectors xsave64, fxsave64
    mov rdi, rbx
    call linux_serve_upcall
    jmp resume

.in_library_os:
    ; A program that steps through its own code brings the trap flag along for a few instructions.
    cmp qword [UPCALL(vector)], FAULT_DEBUG
    je resume_upcall
    cmp qword [UPCALL(vector)], UPCALL_INTERRUPTION
    jne .fault
    unless_within last_steps, after_last_steps, resume_upcall
    mov rbx, [rdi - janus_context.upcall + janus_context.linux_task]
    mov rsp, rbx
    mov byte [rdi + upcall.is_full], 0
    jmp last_steps

.fault:
    unless_within copies, after_copies, .decline
    mov rsp, [UPCALL(rsp)]
    push_all qword [UPCALL(rip)], qword [UPCALL(rax)], qword [UPCALL(rcx)], qword [UPCALL(rdi)]
    push_all rdx, rsi, rsi
    mov rax, [UPCALL(vector)]
    mov rsi, [UPCALL(error)]
    mov rcx, [rdi + upcall.address]
    mov byte [rdi + upcall.is_full], 0
    cmp eax, FAULT_PAGE
    jne .bad_address
    mov rdi, rcx
    call linux_serve_copy_fault
    test al, al
    jz .bad_address
    pop_all rax, rcx, rdi, rdx, rsi, rsi
    ret
.bad_address:
    add rsp, 7 * 8
    mov rax, -EFAULT
    ret

; A fault while is_full is set stops the component, with a report of the first.
.decline:
    ud2
.end:

; The only code that touches a program's memory. After a fault, an instruction is tried again with
; rax, rcx, rdx, rsi and rdi as they were. None of these uses the stack.
align 16
copies:

function posix_copy_in
    global posix_copy_out:function hidden
posix_copy_out:
    mov rcx, rdx
    and edx, 7
    shr rcx, 3
    rep movsq
    mov ecx, edx
    rep movsb
    xor eax, eax
    ret
posix_copy_in.end:

function posix_copy_string_in
    xor eax, eax
.next:
    cmp rax, rdx
    je .too_long
    mov cl, [rsi + rax]
    mov [rdi + rax], cl
    test cl, cl
    jz .done
    inc rax
    jmp .next
.too_long:
    mov rax, -ENAMETOOLONG
.done:
    ret
.end:

function linux_load_word
    mov eax, [rdi]
    mov [rsi], eax
    xor eax, eax
    ret
.end:

function linux_exchange_word
    mov eax, [rsi]
    lock cmpxchg [rdi], edx
    mov [rsi], eax
    mov eax, 0
    mov rcx, -EAGAIN
    cmovne rax, rcx
    ret
.end:

after_copies:

function linux_switch
    push_all rbx, rbp, r12, r13, r14, r15
    mov [rdi], rsp
    mov rsp, rsi
    pop_all rbx, rbp, r12, r13, r14, r15
    ret
.end:

section .note.GNU-stack noalloc noexec nowrite progbits
