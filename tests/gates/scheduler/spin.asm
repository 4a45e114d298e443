%include "gates/convention.inc"
%include "tests/gates/puppet/spin.inc"

bits 64
section .text

global spin_until
spin_until:
    mov rcx, rdi
    spin_until_rcx
    ret
.end:

; Here the composer does not see the use of MXCSR, which would keep the scheduler from answering.
section .janus.crossing progbits alloc exec nowrite align=16

global answer_with_dirt
answer_with_dirt:
    push 0xe07f
    ldmxcsr [rsp]
    vbroadcastsd ymm7, [rsp]
    pop r10
    mov r11, r10
    mov r15, r10
    std
    mov eax, ANSWER_ADDRESS
    jmp rax

section .note.GNU-stack noalloc noexec nowrite progbits
