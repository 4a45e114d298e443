%include "tests/gates/puppet/spin.inc"

bits 64
section .text

global spin_until
spin_until:
    mov rcx, rdi
    spin_until_rcx
    ret

section .note.GNU-stack noalloc noexec nowrite progbits
