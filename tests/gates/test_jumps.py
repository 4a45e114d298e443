"""A jump to any byte of the gates ends in the jumper's fault, or does what it may do anyway."""

import random

import pytest
from iced_x86 import Mnemonic

from binscan.patterns import PATTERN_BYTES
from tests.gates.gate_code import GATES, gate_code
from tests.gates.hostile import register_sets
from tests.gates.jumps import JUMPERS, Jump, run_jumps, victim_of
from tests.gates.stage import make_stage

SAMPLE = 500


def jumps_to(stage, targets, jumpers=JUMPERS):
    return [
        Jump(jumper, target, title, state)
        for jumper in jumpers
        for target in targets
        for title, state in register_sets(
            stage, stage[jumper], victim_of(stage, jumper), target
        ).items()
    ]


def one_jump_to_each(stage, targets, seed):
    generator = random.Random(seed)
    return [
        generator.choice(jumps_to(stage, [target], [generator.choice(JUMPERS)]))
        for target in targets
    ]


def switches_of_rights():
    return [each.ip for each in gate_code().all(Mnemonic.WRPKRU)]


def test_no_wrpkru_hides_inside_another_instruction():
    code = gate_code()
    first = switches_of_rights()[0] - GATES
    wrpkru = code.page[first : first + PATTERN_BYTES]
    found = [GATES + at for at in range(len(code.page)) if code.page.startswith(wrpkru, at)]
    assert found == switches_of_rights()


def test_every_wrpkru(either_dispatch, show):
    endings = run_jumps(either_dispatch, jumps_to(either_dispatch, switches_of_rights()))
    show(f"{endings.total()} jumps to {len(switches_of_rights())} wrpkru: {dict(endings)}")
    # The register sets do get through: the checks, and no accident, stop the others.
    assert {"faulted", "returned to its caller", "came back with its own rights"} < endings.keys()
    assert any("granted call" in ending for ending in endings)


def test_a_sample_of_bytes(either_dispatch):
    seed = either_dispatch.dispatch
    targets = random.Random(seed).sample(gate_code().used_bytes, SAMPLE)
    run_jumps(either_dispatch, one_jump_to_each(either_dispatch, targets, seed))


@pytest.mark.long
@pytest.mark.parametrize("jumper", JUMPERS)
def test_every_byte_with_every_set(jumper, show):
    stage, targets = make_stage(dispatch="direct"), gate_code().used_bytes
    endings = run_jumps(stage, jumps_to(stage, targets, [jumper]))
    show(f"{jumper}: {endings.total()} jumps to {len(targets)} bytes: {dict(endings)}")


@pytest.mark.long
def test_every_byte_with_protected_dispatch(stage):
    """With the first byte of each stretch of padding, all of which is int3."""
    targets = sorted({at + step for at in gate_code().used_bytes for step in (0, 1)})
    run_jumps(stage, one_jump_to_each(stage, targets, "protected"))
