"""Scenes in which the shipped scheduler answers a blocked thread from another."""

from functools import cache

from tests.gates.gate_code import ABI
from tests.gates.play import Play
from tests.gates.preemption import find_lead, get_ready, run_preempted, straight_run, timing
from tests.gates.stage import make_stage
from tests.gates.steps import WORD, call, cross
from tests.gates.sweeps import gap
from tests.gates.transcript import only, outline

ANSWER = 42  # as in insider.idl
_INSTRUCTIONS_BEFORE = 180


def write_block(scene, stage, path="gate", then=(), **state):
    """The caller blocks on the thread of `outer`, so that no offset in the gate is zero."""
    caller, outer = stage["caller"], stage["outer"]
    state |= {"r10": caller.slot("sched_block"), "rdi": WORD}
    scene.serve(caller, cross(caller, "call", path, **state), *then)
    scene.main(outer, call(outer, "target_enter"))


def write_answer(scene, stage, *time):
    client = stage["client"]
    answer = call(client, "insider_answer", stage["outer"].thread, *time, expect=0)
    scene.main(client, get_ready(client, scene), answer)


def _write_timed(play, lead, change="none"):
    stage, scene = play.stage, play.scene(f"lead {lead}")
    caller = stage["caller"]
    # If a stopped caller ran on, its second call would show.
    is_destroyed = change == "destroy"
    then = [cross(caller, "call", "gate", hushed=True)] * is_destroyed
    scene.serve(stage["server"])
    write_block(scene, stage, then=then, hushed=is_destroyed)
    write_answer(scene, stage, *timing(scene, lead).values())
    scene.at_cue = gap(stage, *(("control_destroy", caller.id) if is_destroyed else ()))


@cache
def _lead():
    return find_lead(Play(make_stage()), _write_timed, "answer_gate", reach=600)


@cache
def sweep_answer(stage, change):
    """From before the yield starts until the caller runs. Returns where the timer struck.

    Whether the scheduler was busy or not, the director must run before the caller can report.
    """
    play = Play(stage)
    for lead in range(
        _lead() - _INSTRUCTIONS_BEFORE, _lead() + len(straight_run("answer_gate")) + 3
    ):
        _write_timed(play, lead, change)
    addresses = run_preempted(play)
    for scene in play.scenes:
        seen = [each for each in outline(scene.events) if each != "director called"]
        if change == "none":
            order = ["caller entered", "victim entered", "caller landed", "outer called"]
            assert seen == order, scene.title
            assert only(scene.events, "caller", "landed").status == ANSWER, scene.title
        else:
            assert seen == ["victim entered", "outer called"], scene.title
            assert scene.events[-1].status == ABI["JANUS_SERVER_DIED"], scene.title
    return addresses
