; Loads a whole CPU state and jumps; captures one where control arrives.

%include "kernel/abi/boot.inc"
%include "tests/gates/puppet/cpu_state.inc"
%include "tests/gates/puppet/spin.inc"
%include "lib/runtime/crossing.inc"

extern janus_self, puppet_entered

bits 64
default rel

TRAP_FLAG equ 1 << 8

; The composer does not look for FS or x87 here, so the runtime guards neither: the puppet
; sees, and leaves, exactly what a hostile program could.
section .janus.crossing progbits alloc exec nowrite align=16

%macro move_each 3-*
    %xdefine %%direction %1
    %xdefine %%address %2
    %rep %0 - 2
        %ifidn %%direction, load
            mov %3, [%%address]
        %else
            mov [%%address], %3
        %endif
        %xdefine %%address %%address + 8
        %rotate 1
    %endrep
%endmacro

; move_all load|store, ADDRESS: all but rsp, in the order of enum general_register.
%macro move_all 2
    move_each %1, %2, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
%endmacro

; capture BASE: all but rsp and the flags.
%macro capture 1
    move_all store, %1 + cpu_state.registers
    fxsave64 [%1 + cpu_state.legacy]
    %assign n 0
    %rep 16
        vmovdqu [%1 + cpu_state.vectors + 32 * n], ymm%[n]
        %assign n n + 1
    %endrep
    rdfsbase rax
    mov [%1 + cpu_state.fs_base], rax
    rdgsbase rax
    mov [%1 + cpu_state.gs_base], rax
    mov [%1 + cpu_state.selectors], ds
    mov [%1 + cpu_state.selectors + 2], es
    mov [%1 + cpu_state.selectors + 4], fs
    mov [%1 + cpu_state.selectors + 6], gs
    mov eax, 0
    test dword [janus_self + janus_self.machine], MACHINE_USES_GATES
    jz %%no_keys
    xor ecx, ecx
    rdpkru
%%no_keys:
    mov [%1 + cpu_state.rights], eax
%endmacro

global leap
leap:
    push rbx
    push rbp
    push r12
    push r13
    push r14
    push r15
    mov [own_stack], rsp
    mov r15, rdi
    mov rcx, rdx

    fxrstor64 [rsi]
    %assign n 0
    %rep 16
        vbroadcastsd ymm%[n], [r15 + step.pattern]
        %assign n n + 1
    %endrep
    movzx eax, word [r15 + step.selector]
    test eax, eax
    jz .gs
    mov ds, eax
    mov es, eax
    mov fs, eax
.gs:
    movzx eax, word [r15 + step.gs_selector]
    test eax, eax
    jz .fs_base
    mov gs, eax
.fs_base:
    mov rax, [r15 + step.fs_base]
    test rax, rax
    jz .go
    wrfsbase rax
.go:
    push qword [r15 + step.target]
    pop qword [destination]
    push qword [r15 + step.registers + 8 * RSP]
    push qword [r15 + step.flags]
    spin_until_rcx
    move_all load, r15 + step.registers
    popfq
    pop rsp
    jmp [destination]

; With rights that are not its own, its first store faults, and the host sees that.
global landing
landing:
    mov [landed + cpu_state.registers + 8 * RSP], rsp
    mov rsp, [own_stack]
    pushfq
    pop qword [landed + cpu_state.flags]
    capture landed
    cld
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbp
    pop rbx
    ret

%macro set_trap_flag 0
    push TRAP_FLAG
    popfq
%endmacro

; More places to leap to. The trap flag first acts after the instruction that follows popfq.
global stepped_jump, stepped_system_call, system_call, read_word
stepped_jump:
    set_trap_flag
    jmp r11

stepped_system_call:
    set_trap_flag
system_call:
    syscall
    ret

read_word:
    mov rax, [rdi]
    ret

; Replaces the generated export, which would move registers about.
global janus_export_target_enter, serve_target_enter
janus_export_target_enter:
serve_target_enter:
    pushfq
    lea rsp, [rsp - cpu_state_size]
    capture rsp
    mov rax, [rsp + cpu_state_size]
    mov [rsp + cpu_state.flags], rax
    mov [rsp + cpu_state.registers + 8 * RSP], rsp
    mov rdi, rsp
    call puppet_entered
    xor edi, edi
    xor esi, esi
    xor r8d, r8d
    add rsp, cpu_state_size + 8
    ret

section .rodata
align 16
global script
script:
    db "The host puts its script here."
    times script_size - ($ - script) db 0

section .bss
alignb 16
global landed
landed:
    resb cpu_state_size
destination:
    resq 1
own_stack:
    resq 1

section .note.GNU-stack noalloc noexec nowrite progbits
