; The vDSO: a shared library of one page, with what glibc, musl and Go look for in Linux's.
; It is data to the library OS, which fills in vdso_own_facts. No function here uses the stack.

%include "lib/linux/time/vdso.inc"

bits 64
default rel
section .data.vdso progbits alloc noexec write align=4096

PAGE equ 4096
SYS_CLOCK_GETTIME equ 228
SYS_CLOCK_GETRES equ 229
; A bit for each clock's id. REALTIME, its COARSE kin and TAI; MONOTONIC, its kin and BOOTTIME.
DATES equ 1 << 0 | 1 << 5 | 1 << 11
UPTIMES equ 1 << 1 | 1 << 4 | 1 << 6 | 1 << 7

%define AT(label) (label - vdso_image)
%define FUNCTIONS clock_gettime, gettimeofday, time, clock_getres
SYMBOLS equ 5 ; with the null one

%macro for_each 2-*
    %define %%action %1
    %rep %0 - 1
        %rotate 1
        %%action %1
    %endrep
%endmacro

; segment_header TYPE FLAGS START BYTES ALIGNMENT
%macro segment_header 5
    dd %1, %2
    dq AT(%3), AT(%3), AT(%3), %4, %4, %5
%endmacro

global vdso_image:data hidden, vdso_own_facts:data hidden

vdso_image:
    db 0x7f, "ELF", 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0 ; 64 bits, little-endian
    dw 3, 62                                           ; ET_DYN, EM_X86_64
    dd 1
    dq 0, AT(segments), 0
    dd 0
    dw AT(segments), 56, 3, 64, 0, 0

segments:
    segment_header 1, 5, vdso_image, PAGE, PAGE                          ; PT_LOAD
    segment_header 2, 4, dynamic, symbols - dynamic, 8                   ; PT_DYNAMIC
    segment_header 0x6474e550, 4, frame_index, frames - frame_index, 4   ; PT_GNU_EH_FRAME

dynamic:
    dq 14, strings.file - strings ; DT_SONAME
    dq 4, AT(hash)                ; DT_HASH
    dq 5, AT(strings)             ; DT_STRTAB
    dq 6, AT(symbols)             ; DT_SYMTAB
    dq 10, strings.end - strings  ; DT_STRSZ
    dq 11, 24                     ; DT_SYMENT
    dq 0x6ffffff0, AT(versions)   ; DT_VERSYM
    dq 0x6ffffffc, AT(definitions) ; DT_VERDEF
    dq 0x6ffffffd, 2              ; DT_VERDEFNUM
    dq 0, 0

%macro symbol 1
    dd strings.%1 - strings
    db 0x12, 0 ; a global function
    dw 1       ; in some section
    dq AT(%1), %1.end - %1
%endmacro

symbols:
    dq 0, 0, 0
    for_each symbol, FUNCTIONS

; One bucket, whose chain runs down through all symbols.
hash:
    dd 1, SYMBOLS, SYMBOLS - 1, 0
%assign previous 0
%rep SYMBOLS - 1
    dd previous
    %assign previous previous + 1
%endrep

; definition FLAGS INDEX ELF_HASH NAME BYTES_TO_NEXT
%macro definition 5
    dw 1, %1, %2, 1
    dd %3, 20, %5, %4 - strings, 0
%endmacro

definitions:
    definition 1, 1, 0x0deebfa1, strings.file, 28
    definition 0, 2, 0x03ae75f6, strings.version, 0

versions:
    dw 0
    times SYMBOLS - 1 dw 2

%macro symbol_name 1
    %defstr %%name __vdso_%1
.%1: db %%name, 0
%endmacro

strings:
    db 0
.file: db "linux-vdso.so.1", 0
.version: db "LINUX_2.6", 0
    for_each symbol_name, FUNCTIONS
.end:

; Unwinders pass through here from a handler. One rule covers all the code.
align 8, db 0
frame_index:
    db 1, 0x1b, 0x03, 0x3b ; offsets of 32 bits
    dd frames - $, 1
    dd code - frame_index, frames.entry - frame_index
frames:
    dd .entry - $ - 4, 0
    db 1, "zR", 0, 1, 0x78, 16, 1, 0x1b
    db 0x0c, 7, 8, 0x90, 1 ; the frame starts at rsp + 8, with the return address below
    align 4, db 0
.entry:
    dd .end - $ - 4
    dd $ - frames
    dd code - $
    dd code_end - code
    dd 0
.end:
    dd 0

align 8, db 0
vdso_own_facts:
    times vdso_facts_size db 0

; Leaves janus_now in rax. Changes rdx.
%macro read_uptime 0
    lfence
    rdtsc
    shl rdx, 32
    or rax, rdx
    sub rax, [vdso_own_facts + vdso_facts.boot_ticks]
    mul qword [vdso_own_facts + vdso_facts.tick_length]
    shrd rax, rdx, 32
%endmacro

%macro add_date_at_boot 0
    mov rdx, [vdso_own_facts + vdso_facts.date_at_boot]
    add rax, [rdx]
%endmacro

; From nanoseconds in rax to seconds in rdx, and the rest in rcx.
%macro split_seconds 0
    mov rcx, rax
    shr rax, 9
    mov rdx, 0x44b82fa09b5a53 ; 2^75 / (10^9 >> 9), rounded up
    mul rdx
    shr rdx, 11
    imul rax, rdx, 1000000000
    sub rcx, rax
%endmacro

; unless_plain_clock CALL: makes that call instead, and returns, unless edi names one of ours.
%macro unless_plain_clock 1
    mov eax, DATES | UPTIMES
    cmp edi, 32
    jae %%call
    bt eax, edi
    jc %%plain
%%call:
    mov eax, %1
    syscall
    ret
%%plain:
%endmacro

align 16
code:

clock_gettime:
    unless_plain_clock SYS_CLOCK_GETTIME
    read_uptime
    mov ecx, DATES
    bt ecx, edi
    jnc .store
    add_date_at_boot
.store:
    split_seconds
    mov [rsi], rdx
    mov [rsi + 8], rcx
    xor eax, eax
    ret
.end:

gettimeofday:
    test rdi, rdi
    jz .zone
    read_uptime
    add_date_at_boot
    split_seconds
    imul rcx, rcx, (1 << 38) / 1000 + 1
    shr rcx, 38
    mov [rdi], rdx
    mov [rdi + 8], rcx
.zone:
    xor eax, eax
    test rsi, rsi
    jz .done
    mov [rsi], rax
.done:
    ret
.end:

time:
    read_uptime
    add_date_at_boot
    split_seconds
    mov rax, rdx
    test rdi, rdi
    jz .done
    mov [rdi], rax
.done:
    ret
.end:

clock_getres:
    unless_plain_clock SYS_CLOCK_GETRES
    xor eax, eax
    test rsi, rsi
    jz .done
    mov [rsi], rax
    mov qword [rsi + 8], 1
.done:
    ret
.end:

code_end:
    times PAGE - AT($) db 0

section .note.GNU-stack noalloc noexec nowrite progbits
