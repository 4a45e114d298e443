; The ways into the kernel and the one way out. Both build a struct registers on the core's stack.

%include "kernel/x86/cpu.inc"
%include "kernel/x86/context.inc"
%include "lib/freestanding/macros.inc"

extern syscall_handle, trap_handle

bits 64
section .text

; Fields of struct registers, once the general registers are popped.
%define SAVED(field) [rsp + registers.%+field - registers.vector]

global syscall_entry
syscall_entry:
    ; The kernel's GS base serves only to find the stack, and is swapped back at once.
    swapgs
    mov [gs:cpu.user_sp], rsp
    mov rsp, [gs:cpu.stack_top]
    push USER_DATA
    push qword [gs:cpu.user_sp]
    swapgs
    push_all r11, USER_CODE, rcx, 0, BY_SYSRET
    each_register push_all
    mov rdi, rsp
    call syscall_handle

resume:
    each_register pop_all
    cmp qword SAVED(vector), BY_SYSRET
    jne .by_iret
    mov rcx, SAVED(rip)
    mov r11, SAVED(rflags)
    mov rsp, SAVED(rsp)
    o64 sysret
.by_iret:
    lea rsp, SAVED(rip)
    iretq

; _Noreturn void context_enter(const struct registers *registers)
global context_enter
context_enter:
    mov rsp, rdi
    jmp resume

trap_entry:
    each_register push_all
    ; An interrupt keeps the direction flag, and the one that would switch SMAP off.
    push 0
    popfq
    mov rdi, rsp
    call trap_handle
    jmp resume

; The exceptions for which the CPU pushes an error code.
ERROR_CODE_VECTORS equ 1 << 8 | 0x1f << 10 | 1 << 17 | 1 << 21 | 1 << 29 | 1 << 30

global vector_stubs
align VECTOR_STUB_BYTES
vector_stubs:
%assign number 0
%rep VECTOR_COUNT
%if number >= EXCEPTION_COUNT || !(ERROR_CODE_VECTORS >> number & 1)
    push 0
%endif
    push number
    jmp trap_entry
    align VECTOR_STUB_BYTES
%assign number number + 1
%endrep

section .note.GNU-stack noalloc noexec nowrite progbits
