; The dispatch gate: a scheduler switches to another thread that is also in that scheduler.
; Rights, registers and vector state all stay the scheduler's own, so only an answer clears them.

%define NEXT(field) [DCBS_ADDRESS + r12 + dcb.%+field]

; switch_thread NAME: all but the changes of rights. Leaves the next thread's ip and sp in r13, r14.
%macro switch_thread 1
    mov ebp, DCB(top)
    mov rax, FRAME(0, component)
    cmp rax, [gs:scb.scheduler]
    check %1_by_scheduler, jne, dispatch_by_kernel
    ; The active component is this core's scheduler.

    cmp rdi, [gs:scb.thread_ids]
    check %1_thread_in_table, jae, dispatch_by_kernel
    imul r12d, edi, dcb_size
    mov eax, NEXT(core_tag)
    cmp eax, [gs:scb.core_tag]
    check %1_is_granted, jne, dispatch_by_kernel
    ; It holds a capability to the next thread, which belongs to this core.

    mov rax, NEXT(page_table)
    cmp rax, DCB(page_table)
    check %1_keeps_page_table, jne, dispatch_by_kernel
    mov r13, NEXT(ip)
    test r13, r13
    check %1_finds_context, jz, dispatch_by_kernel
    ; That thread needs the loaded page table, and gave up the CPU in this same scheduler.

    mov r14, NEXT(sp)
    mov DCB(sp), rsp
    mov DCB(ip), rsi
    mov [gs:scb.thread], edi
.committed:
    ; The next thread is the active one. An interrupt from here on clears its ip as well.
    mov qword NEXT(ip), 0
%endmacro

%macro resume_next 0
.left:
    mov rsp, r14
    xor edi, edi
    jmp r13
%endmacro

    place_at DISPATCH_GATE_ADDRESS
dispatch_gate:
    mov r9d, GATES_ADDRESS      ; a word that is not zero, so a restart makes no answer
    place_at ANSWER_ADDRESS
    mov r9, [r9]
    enter_system_domain dispatch
    switch_thread dispatch
    test r9, r9
    jz answer_gate
.stay:
    mov eax, [gs:scb.rights]
    leave_system_domain dispatch
    resume_next

; The next thread's return from the scheduler, without the two wrpkru in between. It keeps r13 and
; r14 until it commits, so that thread can still resume in the scheduler, and return by itself.
answer_gate:
    reset_modes
    mov ebx, r12d
    mov ebp, DCB(top)
    cmp ebp, DCB(floor)
    check answer_follows_gate_call, jbe, dispatch_gate.stay
    ; The callgate pushed the top frame, which is the scheduler's.

    sub ebp, frame_size
    mov rax, FRAME(0, component)
    find_record r10
    cmp rax, RECORD(identity)
    check answer_finds_caller_alive, jne, dispatch_gate.stay

    mov r12, FRAME(0, sp)
    mov eax, RECORD(rights)
    mov rdi, r8
    clear esi, r8d
    ; The results are in place, so from the commit on the kernel can finish this as any return.
    vzeroall
    mov DCB(top), ebp
.committed:
    mov [gs:scb.rights], eax
    leave_system_domain answer
.left:
    mov rsp, r12
    clear eax, ebx, ebp, r10d, r11d, r12d, r13d, r14d, r15d
    ; For a `ret` the CPU would predict the return gate, which the scheduler has not returned to.
    lea rsp, [rsp + 8]
    jmp [rsp - 8]

dispatch_by_kernel:
    mov eax, SYS_DISPATCH
    syscall
    jmp rsi

; Grants nothing: without the system key, its first look at a DCB faults. So its checks guard only
; a scheduler that is trusted for everything against its own mistakes.
    place_at DIRECT_DISPATCH_ADDRESS
direct_dispatch:
    imul ebx, [gs:scb.thread], dcb_size
    switch_thread direct
    resume_next
