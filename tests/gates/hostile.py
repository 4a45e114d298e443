"""Sets of register values for a jump into the gates' page."""

import random

from iced_x86 import Mnemonic, OpKind, Register

from tests.gates.gate_code import ABI, gate_code
from tests.gates.steps import REGISTERS, WORD

NON_CANONICAL = 1 << 63 | 1 << 40
_NAMES = {getattr(Register, name.upper()): name for name in REGISTERS}


def rights(jumper, victim):
    system = ABI["SYSTEM_RIGHTS"] & 0xFFFFFFFF
    return {
        "all rights": 0,
        "system rights": system,
        "the victim's rights": victim.rights,
        "its own rights": jumper.rights,
        # Enough to commit a call or a return, but not to finish it.
        "half of the system's rights": system | 2 << 2 * ABI["PUBLIC_KEY"],
    }


def dcb_offset(actor):
    return actor.dcb - ABI["DCBS_ADDRESS"]


def escape(stage, jumper, victim, target, pkru):
    """Passes any wrpkru, and has the gate's last instructions come back to the jumper."""
    loads_of_rsp = [
        each
        for each in gate_code().all(Mnemonic.MOV)
        if each.op0_register == Register.RSP and each.op1_kind == OpKind.REGISTER
    ]
    next_load = next((each for each in loads_of_rsp if each.ip >= target), loads_of_rsp[-1])
    return {
        **_everywhere(jumper["landing"]),
        **_wrpkru(pkru),
        "rbx": _running_dcb(stage, jumper),
        _NAMES[next_load.op1_register]: jumper.stack,
        "rsp": jumper.stack,
        "r10": jumper.slot(),
        "rdi": victim.thread,
    }


def register_sets(stage, jumper, victim, target):
    """By name. `victim` has a thread that sleeps in the scheduler."""
    values = rights(jumper, victim)
    sets = {name: escape(stage, jumper, victim, target, pkru) for name, pkru in values.items()}
    system, own_stack = _wrpkru(values["system rights"]), {"rsp": jumper.stack}
    own_dcb = {"rbx": _running_dcb(stage, jumper)}
    canary = victim["canary"] + 8 * ABI["CANARY_WORDS"] // 2
    record_offset = victim.record - ABI["RECORDS_ADDRESS"]
    pool = [
        *(0, WORD, NON_CANONICAL, ABI.sizes["frame"], ABI["SCBS_ADDRESS"], *values.values()),
        *(canary, victim["janus_serve"], victim.stack, victim.thread, 1 << 32 | victim.id),
        *(victim.dcb, victim.record, victim.gate_table, dcb_offset(victim), record_offset),
        *[jumper["landing"], jumper.stack] * 3,
    ]
    generator = random.Random(f"{jumper.name} {target}")
    mixed = {name: generator.choice(pool) for name in REGISTERS}
    mixed["r10"] = generator.choice([jumper.slot(), WORD, 1 << 32 | jumper.slot()])
    mixed |= generator.choice([{}, *map(_wrpkru, values.values())])
    mixed |= generator.choice([{}, own_dcb])
    sets |= {
        "the victim's canary": _everywhere(canary),
        "the canary, and all rights": _everywhere(canary) | _wrpkru(0),
        "the canary, and a granted call": _everywhere(canary)
        | system
        | own_dcb
        | {"r10": jumper.slot()},
        "the victim's entry": _everywhere(victim["janus_serve"])
        | _wrpkru(victim.rights)
        | {"rsp": victim.stack, "r13": victim.stack, "r15": victim["janus_export_target_enter"]},
        "the offset of its DCB": _everywhere(dcb_offset(victim)) | system | own_stack | {"rbp": 0},
        "the offset of its record": _everywhere(record_offset) | _wrpkru(0) | own_stack,
        "the address of its record": _everywhere(victim.record),
        "a seeded mix": mixed,
    }
    # A jumper may spin in the gates' page as in its own code, but then its scene shows nothing.
    first = gate_code().decode(target)
    rounds = {"rcx": 2} if first.is_loop or first.is_loopcc else {}
    return {title: state | rounds for title, state in sets.items()}


def _running_dcb(stage, jumper):
    return dcb_offset(stage["caller"] if jumper.name == "server" else jumper)


def _everywhere(value):
    return dict.fromkeys(REGISTERS, value)


def _wrpkru(value):
    return {"rax": value, "rcx": 0, "rdx": 0}
