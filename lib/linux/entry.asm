; The ways between the program and the library OS. None of them touches the program's stack.
;
; This code is in .text, so the composer sees that it uses FS and the x87 unit. The runtime then
; wipes both before each call to another component, which keeps the program's state from them.

%include "kernel/abi/syscall.inc"
%include "lib/freestanding/macros.inc"
%include "lib/linux/calls.inc"
%include "lib/linux/thread.inc"

extern janus_self, janus_set_fs_base, linux_serve, thread_handle_upcall

bits 64
default rel
section .text

%define MACHINE dword [janus_self + janus_self.machine]

; vectors XSAVE FXSAVE PLACE: runs the instruction that this CPU has. Changes rax and rdx.
%macro vectors 3
    mov eax, VECTOR_STATE_PARTS
    xor edx, edx
    test MACHINE, MACHINE_HAS_AVX
    jnz %%extended
    %2 [%3]
    jmp %%done
%%extended:
    %1 [%3]
%%done:
%endmacro

; With a struct linux_call pushed.
%define THREAD(field) rsp + linux_call_size + linux_thread.%+field

; The kernel reflects a syscall instruction here, in place of the runtime's entry. The return
; address is in rcx and the program's stack pointer in r11; rsp is the thread's context.
function janus_linux_entry
    mov rsp, [rsp + janus_context.linux_thread]
    push r11
    pushfq
    push_all rcx, rax, r9, r8, r10, rdx, rsi, rdi
    cld
    vectors xsave64, fxsave64, THREAD(in_call)
    ; Without these instructions, only arch_prctl can have set it.
    test MACHINE, MACHINE_HAS_FSGSBASE
    jz .serve
    rdfsbase rax
    mov [THREAD(fs_base)], rax
.serve:
    mov rdi, rsp
    call linux_serve
    mov [rsp + linux_call.number], rax
return_to_program:
    mov rdi, [THREAD(fs_base)]
    call janus_set_fs_base
    vectors xrstor64, fxrstor64, THREAD(in_call)
    pop_all rcx, rax, r9, r8, r10, rdx, rsi, rdi
    mov r11, [rsp]
    popfq
    pop rsp
    jmp rcx
janus_linux_entry.end:

function thread_start
    mov rsp, rdi
    push_all rdx, 0, rsi
    times 7 push 0
    xor ebx, ebx
    xor ebp, ebp
    xor r12d, r12d
    xor r13d, r13d
    xor r14d, r14d
    xor r15d, r15d
    jmp return_to_program
.end:

; rsp and rdi hold the struct upcall in the thread's context.
function linux_upcall_entry
    mov rsp, [rdi - janus_context.upcall + janus_context.linux_thread]
    add rsp, linux_thread.in_fault
    mov rbx, rdi
    vectors xsave64, fxsave64, rsp
.handle:
    call thread_handle_upcall
    mov rdi, [rbx + upcall.fs_base]
    call janus_set_fs_base
    vectors xrstor64, fxrstor64, rsp
    mov eax, SYS_UPCALL_RESUME
    syscall
    ud2
.end:

section .note.GNU-stack noalloc noexec nowrite progbits
