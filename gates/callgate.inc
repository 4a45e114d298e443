; The callgate: client -> system domain -> server, and back the same way.
; gates/convention.h has the registers.

callgate:
    enter_system_domain call
    ; We are in the system domain, whoever jumped here.
    reset_modes

    mov ebp, DCB(top)
    mov r12, FRAME(0, component)
    ; r12 is the caller: the component in the active thread's top frame.

    cmp ebp, MAX_CALL_DEPTH * frame_size
    check call_has_room, jae, call_by_kernel
    cmp r10, GATE_SLOTS
    check call_slot_in_table, jae, call_by_kernel
    imul r11d, r12d, GATE_TABLE_BYTES
    lea r14d, [r10 + r10]
    mov rax, [GATE_TABLES_ADDRESS + r11 + r14 * 8 + gate_entry.server]
    mov r15, [GATE_TABLES_ADDRESS + r11 + r14 * 8 + gate_entry.function]
    find_record r14
    cmp rax, RECORD(identity)
    check call_is_granted, jne, call_by_kernel
    ; The caller holds a capability to function r15 of a live server.

    mov FRAME(0, sp), rsp
    mov FRAME(1, component), rax
    imul r13, rbx, STACK_STRIDE / dcb_size
    add r13, RECORD(first_stack)
    mov r11, RECORD(entry)
    mov eax, RECORD(rights)
    add ebp, frame_size
    vzeroall
    mov DCB(top), ebp
.committed:
    ; The server is the active component.
    mov [gs:scb.rights], eax
    leave_system_domain call
.left:
    mov rsp, r13
    clear eax, ebx, ebp, r10d, r13d, r14d
    call r11

; The server's `ret` leads here, which keeps the CPU's return predictor in step.
return_gate:
    enter_system_domain return
    reset_modes

    mov ebp, DCB(top)
    clear r9d, r10d, r11d, r12d, r15d
    cmp ebp, DCB(floor)
    check return_answers_gate_call, jbe, breach
    ; The callgate pushed the top frame, so the frame below holds its caller and that one's sp.

    sub ebp, frame_size
    mov rax, FRAME(0, component)
    find_record r14
    cmp rax, RECORD(identity)
    check return_finds_caller_alive, jne, return_by_kernel
    ; The caller is alive: the rights in its record are still its own.

    mov r13, FRAME(0, sp)
    mov eax, RECORD(rights)
    vzeroall
    mov DCB(top), ebp
.committed:
    ; The caller is the active component again.
    mov [gs:scb.rights], eax
    leave_system_domain return
.left:
    mov rsp, r13
    clear eax, ebx, ebp, r13d, r14d
resume_caller:
    ; The return address lay on the caller's stack, under the caller's key.
    ret

call_by_kernel:
    mov eax, SYS_CALL
    syscall
.returned:
    ret

return_by_kernel:
    mov eax, SYS_RETURN
    syscall
    ud2
