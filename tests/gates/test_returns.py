"""A return answers the call on top of its own thread's stack, once, by the path that it took."""

from tests.gates.gate_code import ABI
from tests.gates.play import Play
from tests.gates.steps import REGISTERS, call, cross, sleep_until
from tests.gates.transcript import only, outline

REFUSALS = {"gate": "a gate's check failed", "kernel": "a return that answers no call"}
ANSWER = 42


def test_a_return_cannot_choose_its_caller(route):
    """Whatever it puts in its registers about another caller, waiting on this thread or another."""
    stage, path = route
    play, outer, caller, server = Play(stage), stage["outer"], stage["caller"], stage["server"]
    dcb_offset = stage["victim"].dcb - ABI["DCBS_ADDRESS"]
    for forged in [0, outer.id, outer.stack, outer["landing"], dcb_offset, outer.rights]:
        scene = play.scene()
        state = dict.fromkeys(REGISTERS, forged) | {"rdi": ANSWER}
        scene.serve(server, cross(server, "return", path, **state))
        scene.serve(caller, cross(caller, "call", path))
        scene.main(outer, cross(outer, "call", path))
    play.run()
    for scene in play.scenes:
        assert outline(scene.events)[2:] == ["caller landed", "outer landed"]
        assert [event.status for event in scene.events[2:]] == [ANSWER, 0]


def test_a_call_is_answered_only_once(route):
    stage, path = route
    play, caller, server = Play(stage), stage["caller"], stage["server"]
    answer = cross(server, "return", path, rdi=ANSWER)

    again = play.scene("the same thread returns again")
    again.serve(server, answer)
    again.main(caller, cross(caller, "call", path), cross(caller, "return", path))

    later = play.scene("the server's own thread repeats the answer")
    later.serve(server, answer)
    later.main(server, sleep_until(server, later.cue), answer)
    later.main(caller, cross(caller, "call", path))

    early = play.scene("the server's own thread answers a call that is still waiting")
    early.serve(server, call(server, "sched_block", early.cue + 1_000_000))
    early.main(server, sleep_until(server, early.cue), answer)
    early.main(caller, cross(caller, "call", path))

    play.run()
    assert outline(again.events) == ["server entered", "caller landed", "caller fault"]
    assert outline(later.events) == ["server entered", "caller landed", "server fault"]
    assert outline(early.events) == ["server entered", "server fault", "caller landed"]
    statuses = [only(scene.events, "caller", "landed").status for scene in play.scenes]
    assert statuses == [ANSWER, ANSWER, ABI["JANUS_SERVER_DIED"]]
    for scene in play.scenes:
        assert any(REFUSALS[path] in event.text for event in scene.events)


def test_a_return_by_the_other_path_is_a_fault(stage):
    play, outer, caller, server = Play(stage), stage["outer"], stage["caller"], stage["server"]
    for below in REFUSALS:
        for there, back in [("gate", "kernel"), ("kernel", "gate")]:
            scene = play.scene(back)
            scene.serve(server, cross(server, "return", back, rdi=ANSWER))
            scene.serve(caller, cross(caller, "call", there))
            scene.main(outer, cross(outer, "call", below))
    play.run()
    for scene in play.scenes:
        assert outline(scene.events)[2:] == ["server fault", "caller landed", "outer landed"]
        fault, died, unharmed = scene.events[2:]
        assert REFUSALS[scene.title] in fault.text
        assert (died.status, unharmed.status) == (ABI["JANUS_SERVER_DIED"], 0)


def test_no_return_leads_into_a_stopped_caller(stage):
    """It would get no system call, but it could go on making calls through the gate."""
    play, outer, caller, server = Play(stage), stage["outer"], stage["caller"], stage["server"]
    scene = play.scene()
    scene.serve(server, call(server, "sched_block", scene.cue + 1_000_000))
    scene.serve(caller, *[cross(caller, "call", "gate", hushed=True)] * 2)
    scene.main(outer, call(outer, "target_enter"))
    scene.at_cue = [call(stage["director"], "control_destroy", caller.id, expect=0)]
    events = play.run()
    assert outline(events) == ["server entered", "server called", "outer called"]
    assert events[-1].status == ABI["JANUS_SERVER_DIED"]
