"""Lands the director's timer on chosen instructions. QEMU's log says where it really struck."""

import re
import tempfile
from pathlib import Path

from iced_x86 import FlowControl

from tests.gates.gate_code import ABI, gate_code
from tests.gates.steps import WORD, sleep_until

_TIMER = ABI["VECTOR_FIRST_LINE"] + ABI["LINE_TIMER"]
_INTERRUPT = re.compile(
    rf" v={_TIMER:02x} e=\w+ i=0 cpl=3 IP=\w+:(?P<ip>\w+) .*?^FS =\w+ (?P<tag>\w+)", re.S | re.M
)
_SLACK = 100  # with no lead, the timer strikes before the spin is over
_WARNING = 20_000


def get_ready(actor, scene):
    return sleep_until(actor, scene.cue - _WARNING)


def timing(scene, lead):
    """Each instruction of lead lets the actor get one further. The FS base names the scene."""
    return {"at": scene.cue, "lead": (lead - _SLACK) & WORD, "fs_base": scene.start}


def run_preempted(play):
    """Returns the address at which each scene was interrupted."""
    with tempfile.NamedTemporaryFile() as log:
        play.run(extra_arguments=("-d", "int", "-D", log.name))
        matches = list(_INTERRUPT.finditer(Path(log.name).read_text()))
    first = {int(match["tag"], 16): int(match["ip"], 16) for match in reversed(matches)}
    return [first.get(scene.start) for scene in play.scenes]


def straight_run(gate):
    """The addresses of a gate's instructions, from its entry to the jump that leaves it."""
    code = gate_code()
    run = [each for each in code.instructions if each.ip >= code.labels[gate]]
    left = next(n for n, each in enumerate(run) if each.ip == code.labels[f"{gate}.left"])
    end = next(n for n, each in enumerate(run) if n >= left and not _falls_through(each))
    return [each.ip for each in run[: end + 1]]


def _falls_through(instruction):
    return instruction.flow_control == FlowControl.NEXT


def find_lead(play, write_scene, gate, reach=3 * _SLACK):
    """The lead with which `write_scene(play, lead)` is interrupted at the gate's entry."""
    run = straight_run(gate)
    leads = range(0, reach, len(run) // 2)
    for lead in leads:
        write_scene(play, lead)
    struck = zip(leads, run_preempted(play), strict=True)
    return next(lead - run.index(address) for lead, address in struck if address in run)
