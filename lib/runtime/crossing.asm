; A component's own side of each call. It runs with the component's rights and protects only that
; component, the same way for gates and for the kernel; gates/convention.h has the registers.
;
; Both paths clear the registers, the direction flag and MXCSR. The FS base and the x87 state are
; slow to switch, and MXCSR to keep, so only a program whose code uses them looks after them, here.

%include "lib/freestanding/macros.inc"
%include "lib/runtime/crossing.inc"

extern janus_self, janus_libc_adopt_thread

bits 64
default rel
section .janus.crossing progbits alloc exec nowrite align=16

; lib/trace/crossing.asm fills in this hook.
%ifndef TRACED
%macro trace 2
%endmacro
%endif

%define FEATURES dword [janus_self + janus_self.features]
GUARDS_X87 equ USES_LEGACY_STATE | BORROWS_X87

; The client's side. rax is the import.
%macro cross 0
    push rbp
    mov r10, [rax + janus_import.slot]
    trace TRACE_CALL, r10d
    call [rax + janus_import.path]
    trace TRACE_RETURN, edi
    pop rbp
%endmacro

function janus_cross
    cross
    ret
.end:

; The same for a call that may switch threads, after which the CPU would predict the other thread's
; return. It is entered by a jump, with the return address pushed.
function janus_cross_to_scheduler
    cross
    lea rsp, [rsp + 8]
    jmp [rsp - 8]
.end:

; The modes and exception flags of both floating-point units, in one word. Raises no exception.
%macro push_environment 0
    push rax
    stmxcsr [rsp]
    fnstcw [rsp + 4]
    fnstsw [rsp + 6]
%endmacro

; The paths of a program that has features.
function janus_call_gate_with_care
    mov eax, CALLGATE_ADDRESS
    jmp call_with_care
.end:

function janus_call_kernel_with_care
    lea rax, [janus_call_kernel]
call_with_care:
    push_environment
    call wipe_fs
    test FEATURES, GUARDS_X87
    jz .call
    call janus_wipe_x87
.call:
    call rax
    call reclaim_cpu
    pop rcx
    jmp load_environment
janus_call_kernel_with_care.end:

; An import's path where there is no gate.
function janus_call_kernel
    mov eax, SYS_CALL
    syscall
    ret
.end:

; A scheduler's stand-in for the dispatch gate.
function janus_dispatch_kernel
    mov eax, SYS_DISPATCH
    syscall
    jmp rsi
.end:

; The server's side. The thread's context lies just above the return address.
%define CONTEXT(pushed, field) [rsp + 8 + 8 * pushed + janus_context.%+field]

function janus_serve
    mov CONTEXT(0, caller), r12
    trace TRACE_ENTER, r15d
%ifndef TRACED
    cmp FEATURES, 0
    jne .with_care
    jmp r15
%endif
.with_care:
    push 0                      ; aligns the stack
    call reclaim_cpu
    test FEATURES, USES_LEGACY_STATE
    jz .adopt
    fninit
.adopt:
    test FEATURES, USES_FS
    jz .run
    cmp qword CONTEXT(1, thread_pointer), 0
    jne .run
    push rdi
    push rsi
    push r8
    push r9
    call janus_libc_adopt_thread
    mov rdi, rax
    call janus_set_fs_base
    pop r9
    pop r8
    pop rsi
    pop rdi
.run:
    call r15
    ; An export that has realigned its stack returns by a copy of its return address.
    mov eax, [abs gs:scb.thread]
    imul rax, rax, STACK_STRIDE
    add rax, [janus_self + janus_self.first_context]
    lea rsp, [rax - 16]
    trace TRACE_LEAVE, 0
    pop rax
    call wipe_fs
    test FEATURES, GUARDS_X87
    jnz janus_wipe_x87
    ret
.end:

function janus_serve_from_kernel
    call janus_serve
    mov eax, SYS_RETURN
    syscall
    ud2
.end:

; Hides our thread pointer from the other side. Keeps every register but rcx and r11.
wipe_fs:
    test FEATURES, USES_FS
    jz .done
    push rax
    push rdi
    xor edi, edi
    call janus_set_fs_base
    pop rdi
    pop rax
.done:
    ret

; Leaves nothing of ours in the x87 unit: fninit alone keeps the contents of the registers, which
; are MMX's too. The first two make room for the zeros, in less time than another fninit.
function janus_wipe_x87
    fnclex
    emms
    times 8 fldz
    fninit
    ret
.end:

function janus_reset_x87
    fninit
    ret
.end:

; Undoes whatever the other side left in the flags and the FS base, if this program uses them.
; Keeps every register but rax, rcx and r11.
reclaim_cpu:
    test FEATURES, USES_LEGACY_STATE
    jz .fs
    push 0                      ; the nested-task flag would make an iret fault
    popfq
.fs:
    test FEATURES, USES_FS
    jz .done
    push rdi
    mov edi, [abs gs:scb.thread]
    imul rdi, rdi, STACK_STRIDE
    add rdi, [janus_self + janus_self.first_context]
    mov rdi, [rdi + janus_context.thread_pointer]
    call janus_set_fs_base
    pop rdi
.done:
    ret

function janus_set_fs_base
    test dword [janus_self + janus_self.machine], MACHINE_HAS_FSGSBASE
    jz .by_kernel
    wrfsbase rdi
    ret
.by_kernel:
    mov eax, SYS_SET_FS_BASE
    syscall
    ret
.end:

; For libc, which passes the environment on to a new thread whether or not the program looks at it.
function janus_float_environment
    push_environment
    pop rax
    ret
.end:

; Also empties the x87 stack, and drops an exception that the other side left pending.
function janus_set_float_environment
    mov rcx, rdi
load_environment:
    push rcx
    ldmxcsr [rsp]
    test FEATURES, GUARDS_X87
    jz .loaded
    movzx eax, word [rsp + 4]
    shr rcx, 48
    push 0                      ; the last operand and instruction
    push 0
    push 0xffff                 ; every register is empty
    push rax
    mov [rsp + 4], ecx
    fnclex
    fldenv [rsp]
    add rsp, 32
.loaded:
    pop rcx
    ret
janus_set_float_environment.end:

section .note.GNU-stack noalloc noexec nowrite progbits
