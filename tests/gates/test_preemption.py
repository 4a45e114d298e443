"""Every instruction of every gate is preempted, with gates or a revocation in the gap."""

import pytest
from iced_x86 import Mnemonic

from tests.gates.answers import sweep_answer
from tests.gates.gate_code import ABI, gate_code
from tests.gates.hostile import escape, rights
from tests.gates.jumps import Jump, add_jump, audited_play, judge
from tests.gates.preemption import get_ready, run_preempted, straight_run, timing
from tests.gates.stage import make_stage
from tests.gates.sweeps import (
    dispatch_gate,
    gap,
    leap_lead,
    sweep_call,
    sweep_dispatch,
    sweep_return,
)

CHANGES = ["none", "revoke", "destroy"]


@pytest.mark.parametrize("change", CHANGES)
def test_callgate(stage, change):
    assert set(straight_run("callgate")) <= set(sweep_call(stage, change))


@pytest.mark.parametrize("change", CHANGES)
def test_return_gate(stage, change):
    assert set(straight_run("return_gate")) <= set(sweep_return(stage, change))


@pytest.mark.parametrize("change", ["none", "revoke"])
def test_dispatch(either_dispatch, change):
    gate = dispatch_gate(either_dispatch.dispatch)
    assert set(straight_run(gate)) <= set(sweep_dispatch(either_dispatch, change))


@pytest.mark.parametrize("change", ["none", pytest.param("destroy", marks=pytest.mark.long)])
def test_answer(stage, change):
    """No event is lost or delayed, wherever it comes between the spin and the caller's code."""
    struck = sweep_answer(stage, change)
    assert stage["sched"]["spin_until"] < struck[0] < stage["sched"]["spin_until.end"]
    assert {stage["sched"]["serve_sched_yield_now"], stage["caller"]["landing"]} <= set(struck)
    assert {ABI["ANSWER_ADDRESS"], *straight_run("answer_gate")} <= set(struck)


def preempt_jumps(targets, pkrus, distances):
    """A server jumps to each target, and is preempted so many instructions on."""
    stage = make_stage(dispatch="direct")
    play, server, victim, jumps = audited_play(stage), stage["server"], stage["victim"], []
    for target in targets:
        for pkru in pkrus:
            for lead in (leap_lead() + distance for distance in distances):
                state = escape(stage, server, victim, target, rights(server, victim)[pkru])
                jumps.append(Jump("server", target, f"{pkru}, lead {lead}", state))
                scene = add_jump(
                    play,
                    jumps[-1],
                    before=lambda scene: [get_ready(server, scene)],
                    timing=lambda scene, lead=lead: timing(scene, lead),
                )
                scene.at_cue = gap(stage)
    addresses = run_preempted(play)
    director = 1 << 32 | stage["director"].id
    for jump, scene in zip(jumps, play.scenes, strict=True):
        judge(jump, scene, ignoring=[event for event in scene.events if event["r12"] == director])
    return addresses


def test_a_jumper_that_is_preempted_with_stolen_rights_loses_them():
    """Between a wrpkru and the fault that its check leads to, PKRU is whatever the jumper chose."""
    code = gate_code()
    switches = code.all(Mnemonic.WRPKRU)
    pkrus = ["all rights", "the victim's rights", "half of the system's rights"]
    struck = preempt_jumps([each.ip for each in switches], pkrus, range(4))
    checks = [code.first_from(each.next_ip) for each in switches]
    assert {at for each in checks for at in (each.ip, each.next_ip)} <= set(struck)
    assert code.labels["breach"] in struck


def test_every_instruction_is_preempted(stage, show):
    code = gate_code()
    struck = {
        *sweep_call(stage, "none"),
        *sweep_call(stage, "never held"),
        *sweep_return(stage, "none"),
        *sweep_answer(stage, "none"),
    }
    for each in (stage, make_stage(dispatch="direct")):
        struck |= {*sweep_dispatch(each, "none"), *sweep_dispatch(each, "never held")}
    left = [each.ip for each in code.instructions if each.ip not in struck]
    # No honest call runs a ud2, and none is timed to find its caller stopped.
    assert {code.name(at).split("+")[0] for at in left} <= {"breach", "return_by_kernel"}
    assert set(left) <= set(preempt_jumps(left, ["its own rights"], [0]))
    show(f"{len(code.instructions)} instructions preempted, {len(left)} of them after a jump")
