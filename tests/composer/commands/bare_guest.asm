; The least that QEMU will boot, to test the launcher apart from the kernel. It prints its
; command line, and then ends with STATUS, or resets the machine if that is not defined.
bits 32
org 0x100000

MAGIC equ 0x1badb002
HAS_ADDRESSES equ 1 << 16
COMMAND_LINE equ 16

header:
    dd MAGIC, HAS_ADDRESSES, -(MAGIC + HAS_ADDRESSES)
    dd header, header, 0, 0, start

start:
    mov esi, [ebx + COMMAND_LINE]
    mov dx, 0x3f8
.print:
    lodsb
    test al, al
    jz .end
    out dx, al
    jmp .print
.end:
%ifdef STATUS
    mov al, STATUS
    out 0xe9, al
    out 0xf4, al
%endif
    lidt [no_handlers]
    ud2

no_handlers:
    dw 0
    dd 0
