"""Preempts an honest use of a gate at each instruction in turn, and changes something in the gap.

Up to its commit the operation must see that change, and afterwards it must be beyond its reach.
Each sweep returns the addresses at which it struck.
"""

from functools import cache

from tests.gates.gate_code import ABI, gate_code
from tests.gates.play import Play
from tests.gates.preemption import find_lead, get_ready, run_preempted, straight_run, timing
from tests.gates.stage import make_stage
from tests.gates.steps import ARGUMENTS, call, cross, sleep_until
from tests.gates.transcript import outline

WORDS = {name: 0x1111 * (number + 1) for number, name in enumerate(ARGUMENTS)}
MILLISECOND = 1_000_000
_MARGIN = 3


def _leads(first, count):
    return range(first - _MARGIN, first + count + _MARGIN)


def _is_committed(gate, addresses):
    """For each scene. They are in order, and the last few strike beyond the gate."""
    start = addresses.index(gate_code().labels[f"{gate}.committed"])
    return [number >= start for number in range(len(addresses))]


def gap(stage, *control):
    """The victim's report shows when the director ran. Its call is one through both gates."""
    director = stage["director"]
    change = [call(director, *control, hushed=True)] if control else []
    return [*change, call(director, "target_enter", expect=0)]


def _after_gap(scene):
    """What the scene's actors did once the director had run."""
    events = [event for event in scene.events if event.actor != "director"]
    return events[outline(events).index("victim entered") + 1 :]


def _write_call(play, lead, control=(), name="caller"):
    stage, scene = play.stage, play.scene(f"lead {lead}")
    actor = stage[name]
    scene.serve(stage["server"])
    step = cross(actor, "call", "gate", **WORDS, **timing(scene, lead))
    scene.main(actor, get_ready(actor, scene), step)
    scene.at_cue = gap(stage, *control)


@cache
def leap_lead():
    return find_lead(Play(make_stage()), _write_call, "callgate")


@cache
def sweep_call(stage, change):
    server, caller = stage["server"].id, stage["caller"].id
    control = {
        "revoke": ("control_revoke", server, caller),
        "destroy": ("control_destroy", server),
    }.get(change, ())
    play = Play(stage, after_each=[call(stage["director"], "control_delegate", server, caller)])
    for lead in _leads(leap_lead(), len(straight_run("callgate"))):
        _write_call(play, lead, control, "bystander" if change == "never held" else "caller")
    addresses = run_preempted(play)
    committed = [False] * len(addresses)
    if change != "never held":
        committed = _is_committed("callgate", addresses)
    for scene, is_committed in zip(play.scenes, committed, strict=True):
        *entries, back = events = _after_gap(scene)
        assert back.kind == "landed", events
        if change == "none" or (change == "revoke" and is_committed):
            assert (outline(entries), back.status) == (["server entered"], 0), events
            expected = WORDS | {"r12": scene.identities["caller"]}
            assert {name: entries[0][name] for name in expected} == expected
        else:
            error = "JANUS_SERVER_DIED" if change == "destroy" else "JANUS_REVOKED"
            assert (entries, back.status) == ([], ABI[error]), events
    return addresses


@cache
def sweep_return(stage, change):
    server, caller, outer = stage["server"], stage["caller"], stage["outer"]
    control = {
        "revoke": ("control_revoke", server.id, caller.id),
        "destroy": ("control_destroy", caller.id),
    }.get(change, ())
    again = call(stage["director"], "control_delegate", server.id, caller.id)
    play = Play(stage, after_each=[again])
    for lead in _leads(leap_lead(), len(straight_run("return_gate"))):
        scene = play.scene(f"lead {lead}")
        step = cross(server, "return", "gate", **WORDS, **timing(scene, lead))
        scene.serve(server, get_ready(server, scene), step)
        # If a stopped caller ran on, its second call would show.
        calls = [cross(caller, "call", "gate", hushed=True)] * 2
        scene.serve(caller, *(calls if change == "destroy" else [cross(caller, "call", "gate")]))
        scene.main(outer, call(outer, "target_enter"))
        scene.at_cue = gap(stage, *control)
    addresses = run_preempted(play)
    for scene in play.scenes:
        *landings, outermost = events = _after_gap(scene)
        if change == "destroy":
            assert (landings, outermost.status) == ([], ABI["JANUS_SERVER_DIED"]), events
        else:
            assert (outline(landings), outermost.status) == (["caller landed"], 0), events
            assert all(landings[0][name] == WORDS[name] for name in ARGUMENTS[:3]), events
    return addresses


def _write_volley(play, lead, change="none"):
    stage, scene = play.stage, play.scene(f"lead {lead}")
    leader, follower, director = stage["client"], stage["outer"], stage["director"]
    thread = 0 if change == "never held" else follower.thread
    scene.main(follower, call(follower, "insider_follow"))
    scene.main(
        leader,
        get_ready(leader, scene),
        call(leader, "insider_volley", thread, *timing(scene, lead).values()),
        sleep_until(leader, scene.cue + 2 * MILLISECOND),
        # A follower that was preempted goes on from there, and is then fit for the gate again.
        *[call(leader, "insider_volley", follower.thread, expect=0)] * 3,
    )
    scene.at_cue = gap(stage)
    if change == "revoke":
        scene.at_cue = [
            *gap(stage, "control_revoke_thread", thread),
            sleep_until(director, scene.cue + MILLISECOND),
            call(director, "control_delegate_thread", thread, expect=0),
        ]


def dispatch_gate(dispatch):
    return "direct_dispatch" if dispatch == "direct" else "dispatch_gate"


@cache
def _volley_lead(dispatch):
    return find_lead(Play(make_stage(dispatch=dispatch)), _write_volley, dispatch_gate(dispatch))


@cache
def sweep_dispatch(stage, change):
    play, gate = Play(stage), dispatch_gate(stage.dispatch)
    for lead in _leads(_volley_lead(stage.dispatch), len(straight_run(gate))):
        _write_volley(play, lead, change)
    addresses = run_preempted(play)
    passes = [change == "none"] * len(addresses)
    if change == "revoke":
        passes = _is_committed(gate, addresses)
    for scene, passed in zip(play.scenes, passes, strict=True):
        events = _after_gap(scene)
        assert outline(events) == ["client called"], events
        assert events[0].status == (0 if passed else ABI["KERNEL_BAD_CAPABILITY"]), scene
    return addresses
