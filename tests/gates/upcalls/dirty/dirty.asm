bits 64

; The composer does not look for FS here, so the runtime leaves it as the client did.
section .janus.crossing progbits alloc exec nowrite align=16

SECRET equ 0x5ec2e75ec2e75ec2   ; these two as in dirty.idl
STATUS equ 42

%macro soil 1-*
%rep %0
    mov %1, rax
%rotate 1
%endrep
%endmacro

global janus_export_dirty_enter, serve_dirty_enter
janus_export_dirty_enter:
serve_dirty_enter:
    mov rax, SECRET
    soil rbx, rcx, rdx, rbp, r9, r10, r11, r12, r13, r14, r15
    movq xmm7, rax
    rdfsbase rdi
    add rdi, STATUS
    xor esi, esi
    xor r8d, r8d
    ret

section .note.GNU-stack noalloc noexec nowrite progbits
