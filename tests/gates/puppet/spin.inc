; Under icount a tick is an instruction, so this ends a fixed number of them after the time in rcx.
%macro spin_until_rcx 0
    rdtsc
    shl rdx, 32
    or rax, rdx
    sub rcx, rax
    jbe %%late
    loop $
%%late:
%endmacro
