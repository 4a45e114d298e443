"""A dispatch that goes on to return from the next thread's call to the scheduler."""

from tests.gates.answers import ANSWER, write_answer, write_block
from tests.gates.gate_code import ABI
from tests.gates.play import Play
from tests.gates.steps import call, cross
from tests.gates.test_registers import assert_clean, from_kernel
from tests.gates.transcript import only, outline


def landing_after_an_answer(stage, path="gate", **options):
    play = Play(stage)
    scene = play.scene()
    write_block(scene, stage, path)
    write_answer(scene, stage)
    events = play.run(**options)
    assert outline(events) == ["caller entered", "caller landed", "outer called"]
    back = only(events, "caller", "landed")
    assert back["rsp"] == stage["caller"].stack + 8
    return back


def test_only_the_status_reaches_the_caller(either_dispatch):
    assert_clean(landing_after_an_answer(either_dispatch), {"rdi": ANSWER})


def test_a_call_through_the_kernel_returns_through_it(route, timeout=60):
    stage, _ = route
    back = landing_after_an_answer(stage, "kernel", timeout=timeout)
    assert_clean(back, {"rdi": ANSWER} | from_kernel(back, stage["caller"]))


def test_no_answer_leads_into_a_stopped_caller(stage):
    """Its stop ends the block. If it ran on, its second call would show."""
    play, caller = Play(stage), stage["caller"]
    scene = play.scene()
    scene.serve(stage["server"])
    write_block(scene, stage, then=[cross(caller, "call", "gate", hushed=True)], hushed=True)
    scene.at_cue = [call(stage["director"], "control_destroy", caller.id, expect=0)]
    events = play.run()
    assert outline(events) == ["outer called"]
    assert events[-1].status == ABI["JANUS_SERVER_DIED"]
