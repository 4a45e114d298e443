; Takes the place of the runtime's crossing.asm in a traced system: the same, with its hooks filled in.

%include "lib/trace/records.inc"

; trace KIND, 32-bit value. Changes rcx, rdx, r11 and the flags, which carry nothing at any hook.
%macro trace 2
    mov ecx, %2
    mov r11d, %1
    call trace_append
%endmacro

%define TRACED
%include "lib/runtime/crossing.asm"

section .janus.crossing

; ecx is the value, and r11b the kind. Threads of any core may be here at once.
trace_append:
    push rax
    push rbx
    mov rbx, TRACE_AREA
    add rbx, [janus_self + janus_self.base]
    mov eax, 1
    lock xadd [rbx + trace_header.count], rax
    cmp rax, [rbx + trace_header.capacity]
    jae .done
    imul rax, rax, trace_record_size
    lea rbx, [rbx + trace_header_size + rax]
    rdtsc
    mov [rbx + trace_record.ticks], eax
    mov [rbx + trace_record.ticks + 4], edx
    mov [rbx + trace_record.value], ecx
    mov eax, [abs gs:scb.thread]
    mov [rbx + trace_record.thread], ax
    mov [rbx + trace_record.kind], r11b
.done:
    pop rbx
    pop rax
    ret
