"""The steps that a puppet can take. puppet/script.h says what their fields mean."""

import struct

from tests.gates.gate_code import ABI, gate_code

REGISTERS = [
    *("rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp"),
    *(f"r{number}" for number in range(8, 16)),
    "rsp",
]
ARGUMENTS = ["rdi", "rsi", "r8", "r9"]
PLAIN_FLAGS = 0x202
PLAIN_X87_CONTROL = 0x37F
ETIMEDOUT = 110
WORD = (1 << 64) - 1


def _step(verb, target, hushed=False, **values):
    registers = [0] * len(REGISTERS)
    for name in REGISTERS:
        registers[ABI[name.upper()]] = values.pop(name, 0) & WORD
    fields = dict.fromkeys(ABI.fields["step"], 0) | values
    fields.update(verb=ABI[verb], target=target, is_hushed=hushed)
    fields["registers"] = struct.pack(f"<{len(registers)}Q", *registers)
    return ABI.pack("step", fields)


def say(number, hushed=False):
    return _step("VERB_SAY", number, hushed)


def call(actor, function, *arguments, expect=ABI["ANY_STATUS"], hushed=False):
    """An ordinary call. Its status is reported, unless it is expected: then another is an alarm."""
    registers = dict(zip(ARGUMENTS, arguments, strict=False))
    target = actor[f"janus_import_{function}"]
    return _step("VERB_CALL", target, hushed, expected=expect & WORD, **registers)


def sleep_until(actor, time, hushed=False):
    return call(actor, "sched_block", time, expect=-ETIMEDOUT, hushed=hushed)


def leap(actor, target, **state):
    plain = {
        "rsp": actor.stack,
        "flags": PLAIN_FLAGS,
        "mxcsr": ABI["DEFAULT_MXCSR"],
        "x87_control": PLAIN_X87_CONTROL,
    }
    return _step("VERB_LEAP", target, **plain | state)


def system_call(actor, number, code_of=None, **state):
    return leap(actor, (code_of or actor)["system_call"], **state | {"rax": ABI[number]})


def read_word(actor, address):
    return leap(actor, actor["read_word"], rdi=address)


def cross(actor, direction, path, **state):
    """A raw "call" or "return", by the "gate" or by the "kernel"."""
    if direction == "call":
        state = {"r10": actor.slot()} | state
    if path == "kernel":
        return system_call(actor, f"SYS_{direction.upper()}", **state)
    gate = "callgate" if direction == "call" else "return_gate"
    return leap(actor, gate_code().labels[gate], **state)
