"""Unwinds our assembly, which has no call frame information, by following it to its `ret`."""

from collections.abc import Callable

from iced_x86 import Decoder, Mnemonic, OpKind, Register

_MOST_STEPS = 500
_LONGEST_INSTRUCTION = 15
_WORD = 8
_DEAD_ENDS = (Mnemonic.UD2, Mnemonic.INT3, Mnemonic.INVALID)
_ARITHMETIC: dict[int, Callable[[int, int], int]] = {
    Mnemonic.ADD: lambda value, operand: value + operand,
    Mnemonic.SUB: lambda value, operand: value - operand,
    Mnemonic.AND: lambda value, operand: value & operand,
}


def after_return(
    code: bytes, offset: int, sp: int, bp: int, word_at: Callable[[int], int]
) -> dict[str, int] | None:
    """rip, rsp and rbp once `code` has returned, run from `offset`; None if it never does.

    Calls are skipped and conditional jumps not taken: all paths leave the stack alike. A jump
    through the stack is a return too.
    """
    pushed: dict[int, int] = {}

    def load(address: int) -> int:
        return pushed[address] if address in pushed else word_at(address)

    for _ in range(_MOST_STEPS):
        if not 0 <= offset < len(code):
            break
        step = Decoder(64, code[offset : offset + _LONGEST_INSTRUCTION], ip=offset).decode()
        offset, kind, target = step.next_ip, step.mnemonic, step.op0_register
        if kind == Mnemonic.RET:
            extra = step.immediate16 if step.op_count else 0
            return {"rip": load(sp), "rsp": sp + _WORD + extra, "rbp": bp}
        if (kind, step.memory_base) == (Mnemonic.JMP, Register.RSP):
            return {"rip": load((sp + step.memory_displacement) % (1 << 64)), "rsp": sp, "rbp": bp}
        if kind in _DEAD_ENDS or (kind == Mnemonic.JMP and step.op0_kind != OpKind.NEAR_BRANCH64):
            break
        if kind == Mnemonic.JMP:
            offset = step.near_branch_target
        elif kind in (Mnemonic.PUSH, Mnemonic.PUSHFQ):
            sp -= _WORD
            pushed[sp] = bp if target == Register.RBP else 0
        elif kind in (Mnemonic.POP, Mnemonic.POPFQ):
            sp, bp = sp + _WORD, load(sp) if target == Register.RBP else bp
        elif kind == Mnemonic.LEAVE:
            sp, bp = bp + _WORD, load(bp)
        elif kind == Mnemonic.MOV and (target, step.op1_register) == (Register.RBP, Register.RSP):
            bp = sp
        elif target == Register.RSP and kind == Mnemonic.LEA and step.memory_base == Register.RSP:
            sp = (sp + step.memory_displacement) % (1 << 64)
        elif target == Register.RSP and kind in _ARITHMETIC and not step.op1_register:
            sp = _ARITHMETIC[kind](sp, step.immediate(1)) % (1 << 64)
    return None
