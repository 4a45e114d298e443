; Macros for the kernel's assembly and the libraries'.

; Starts a function, which must end with the label .end.
%macro function 1
    align 16
    global %1:function hidden (%1.end - %1)
%1:
%endmacro

; Gives a macro the general registers, in the order in which they are pushed for a struct registers.
%macro each_register 1
    %1 rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
%endmacro

%macro push_all 1-*
%rep %0
    push %1
%rotate 1
%endrep
%endmacro

; Undoes a push_all of the same list.
%macro pop_all 1-*
%rep %0
%rotate -1
    pop %1
%endrep
%endmacro
