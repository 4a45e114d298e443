; The gates' page, which the kernel maps at GATES_ADDRESS wherever keys are in use.
;
; The invariant: whenever control leaves this page, PKRU holds exactly the rights of the component
; on top of the active thread's invocation stack, and that stack has changed only by a legal call
; or return. Keys do not restrict instruction fetch, so this must hold whatever byte a component
; jumps to, with whatever in its registers. It does because rights change only in the two macros
; below, and all that the gates trust comes from GS and the system domain.
;
; A gate keeps its input registers and rsp until it commits, so that the kernel can restart it.
; What it cannot do itself, errors included, it hands to the kernel, which sets PKRU on the way out.

%include "gates/state.inc"

bits 64

; check NAME, JUMP, TARGET: a conditional jump that isolation depends on.
%macro check 3
..@check_%1:
    %2 %3
%endmacro

; A jump straight to this wrpkru gains nothing: any other value faults before a store is made, and
; the right value leads through every check that follows. Leaves ecx and edx zero.
;
; No load starts until a wrpkru has ended, and the next wrpkru waits for them all. So rbx is found
; early, and the loads that depend on it run beside its check rather than after it.
%macro enter_system_domain 1
    imul ebx, [gs:scb.thread], dcb_size
    mov eax, SYSTEM_RIGHTS
    xor ecx, ecx
    xor edx, edx
    wrpkru
    cmp eax, SYSTEM_RIGHTS
    check %1_enters_system_domain, jne, breach
    imul eax, [gs:scb.thread], dcb_size
    cmp rax, rbx
    check %1_knows_its_thread, jne, breach
%endmacro

; Takes the rights in eax. Outside the system domain the SCB holds the running component's rights,
; so a jump straight to this wrpkru can only yield the jumper's own.
%macro leave_system_domain 1
    wrpkru
    cmp eax, [gs:scb.rights]
    check %1_leaves_system_domain, jne, breach
%endmacro

; This and vzeroall stand where no jumper can skip them: after the way in, before the commit. They
; cost least with this one first and that one last.
%macro reset_modes 0
    ldmxcsr [rel default_mxcsr]
    cld
%endmacro

%macro clear 1-*
%rep %0
    xor %1, %1
%rotate 1
%endrep
%endmacro

; Every gate keeps the offset of the active thread's DCB in rbx, and that of a frame in rbp.
%define DCB(field) [DCBS_ADDRESS + rbx + dcb.%+field]
%define FRAME(index, field) [DCBS_ADDRESS + rbx + rbp + dcb.frames + index * frame_size + frame.%+field]

; find_record REGISTER: for RECORD, that of the identity in rax. Quicker than a multiplication.
%macro find_record 1
    lea %1d, [rax * (record_size / 8)]
    %define RECORD(field) [RECORDS_ADDRESS + %1 * 8 + record.%+field]
%endmacro

%define MAPPED(label) (GATES_ADDRESS + label - gates_page)

%macro place_at 1
    times %1 - GATES_ADDRESS - ($ - gates_page) int3
%endmacro

; span GATE, RESTART
%macro span 2
    dd MAPPED(%2), MAPPED(%1.committed), MAPPED(%1.left)
%endmacro

section .gates progbits alloc noexec nowrite align=4096

global gates_page
gates_page:                     ; struct gates_header
    span callgate, callgate
    span return_gate, return_gate
    span dispatch_gate, dispatch_gate
    span answer_gate, dispatch_gate.left
    span direct_dispatch, direct_dispatch
    dd MAPPED(resume_caller)
    dd MAPPED(return_gate.left), MAPPED(call_by_kernel)
    dd MAPPED(answer_gate.left), MAPPED(dispatch_by_kernel)
    dd MAPPED(call_by_kernel), MAPPED(call_by_kernel.returned)
default_mxcsr:
    dd DEFAULT_MXCSR
%if $ - gates_page != gates_header_size
    %error "the header differs from struct gates_header"
%endif

breach:
    ud2

    place_at CALLGATE_ADDRESS
%include "gates/callgate.inc"

%include "gates/dispatch.inc"

    place_at GATES_ADDRESS + 4096

section .note.GNU-stack noalloc noexec nowrite progbits
