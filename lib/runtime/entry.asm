; Where the kernel enters a component other than by a call.

%include "lib/runtime/crossing.inc"

extern janus_self, janus_run_thread, janus_linux_call

bits 64
default rel
section .janus.crossing progbits alloc exec nowrite align=16

; Every thread starts here.
global janus_start:function hidden (janus_start.end - janus_start)
janus_start:
    and rsp, -16
    call janus_run_thread
    ud2
.end:

RED_ZONE equ 128
FXSAVE_BYTES equ 512

; upper_halves save|restore: the part of the AVX registers that fxsave leaves out.
%macro upper_halves 1
    test dword [janus_self + janus_self.machine], MACHINE_HAS_AVX
    jz %%done
%assign n 0
%rep 16
%ifidn %1, save
    vextractf128 [rsp + FXSAVE_BYTES + 16 * n], ymm%[n], 1
%else
    vinsertf128 ymm%[n], ymm%[n], [rsp + FXSAVE_BYTES + 16 * n], 1
%endif
%assign n n + 1
%endrep
%%done:
%endmacro

; A syscall instruction with a Linux number comes back here, with its return address in rcx and
; its flags in r11. As on Linux, only those two and rax change. lib/linux has its own entry.
global janus_linux_entry:function hidden weak (janus_linux_entry.end - janus_linux_entry)
janus_linux_entry:
    lea rsp, [rsp - RED_ZONE]
    push rcx
    push r11
    push rdi
    push rsi
    push rdx
    push r10
    push r8
    push r9
    push rbp
    mov rbp, rsp
    sub rsp, FXSAVE_BYTES + 16 * 16
    and rsp, -16
    fxsave64 [rsp]
    upper_halves save
    cld

    push r9
    push r9
    mov r9, r8
    mov r8, r10
    mov rcx, rdx
    mov rdx, rsi
    mov rsi, rdi
    mov rdi, rax
    call janus_linux_call
    add rsp, 16

    fxrstor64 [rsp]
    upper_halves restore
    leave
    pop r9
    pop r8
    pop r10
    pop rdx
    pop rsi
    pop rdi
    popfq
    ret RED_ZONE
.end:

section .note.GNU-stack noalloc noexec nowrite progbits
