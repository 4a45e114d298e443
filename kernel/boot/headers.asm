; The first bytes of the image, which tell a Multiboot loader of either version how to load it.

%include "kernel/x86/layout.inc"

%define PHYSICAL(label) (label - IMAGE_MAP)

MULTIBOOT_MAGIC equ 0x1badb002
MULTIBOOT_FLAGS equ 1 << 1 | 1 << 16    ; we want a memory map, and give our own load address
MULTIBOOT2_MAGIC equ 0xe85250d6

global image_text_in_header
image_text_in_header equ IMAGE_MAP + LOAD_ADDRESS

extern start

%macro tag 2-*                          ; type, then its words
    dw %1, 0
    dd 4 + 4 * %0
%rep %0 - 1
%rotate 1
    dd %1
%endrep
    align 8, db 0
%endmacro

section .start progbits alloc exec nowrite align=16

header:
    dd MULTIBOOT_MAGIC, MULTIBOOT_FLAGS, -(MULTIBOOT_MAGIC + MULTIBOOT_FLAGS)
    dd PHYSICAL(header), PHYSICAL(header)
    dd 0, 0                             ; load the whole file, with no bss
    dd PHYSICAL(start)

; QEMU's own loader knows only the first version, and only the second has what UEFI needs.
header2:
    dd MULTIBOOT2_MAGIC, 0, .end - header2, (1 << 32) - (MULTIBOOT2_MAGIC + .end - header2)
    tag 2, PHYSICAL(header2), PHYSICAL(header), 0, 0
    tag 3, PHYSICAL(start)
    tag 4, 1 << 1                       ; a screen in text mode will do
    tag 5, 0, 0, 32                     ; and so will a framebuffer of any size
    tag 10, LOAD_ADDRESS, -1, PAGE_BYTES, 1 ; the image may lie at any page: the lowest that is free
    dw 0, 0
    dd 8
.end:

section .note.GNU-stack noalloc noexec nowrite progbits
