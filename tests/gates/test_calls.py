"""The checks of the callgate, and those that follow each wrpkru."""

from iced_x86 import Mnemonic

from tests.gates.gate_code import ABI, gate_code
from tests.gates.hostile import dcb_offset, escape, rights
from tests.gates.play import Play
from tests.gates.stage import Role, make_stage
from tests.gates.steps import call, cross, leap
from tests.gates.transcript import only, outline

DEPTH = ABI["MAX_CALL_DEPTH"]
# Runs of gate calls, with a call through the kernel between them. The last calls the victim.
CHAIN = tuple(
    Role(
        f"link-{depth}",
        server=f"link-{depth + 1}" if depth < DEPTH else "victim",
        space=f"space-{depth // 5}",
        memory="1M",
    )
    for depth in range(DEPTH + 1)
)


def assert_jumps_fail_a_check(stage, check, pkru, **changes):
    play, server, caller = Play(stage), stage["server"], stage["caller"]
    names = [name for name in gate_code().checks if name.endswith(f"_{check}")]
    for name in names:
        target = gate_code().before(gate_code().checks[name].ip, Mnemonic.WRPKRU)
        value = rights(server, stage["victim"])[pkru]
        scene = play.scene(name)
        state = escape(stage, server, stage["victim"], target, value) | changes
        scene.serve(server, leap(server, target, **state))
        scene.main(caller, call(caller, "target_enter"))
    play.run()
    for scene in play.scenes:
        assert outline(scene.events) == ["server entered", "server fault", "caller called"]
        assert "a gate's check failed" in scene.events[1].text


def test_only_the_system_rights_lead_into_a_gate(stage):
    """With less, a gate would fault just after its commit, and the other side take the blame."""
    assert_jumps_fail_a_check(stage, "enters_system_domain", "half of the system's rights")


def test_only_the_active_rights_lead_out_of_a_gate(stage):
    assert_jumps_fail_a_check(stage, "leaves_system_domain", "all rights")


def test_a_jumper_cannot_choose_its_thread(stage):
    """The victim's thread is in the scheduler, so its frames would let it call and dispatch."""
    for offset in (dcb_offset(stage["victim"]), 1 << 32 | dcb_offset(stage["caller"])):
        assert_jumps_fail_a_check(stage, "knows_its_thread", "system rights", rbx=offset)


def test_a_slot_beyond_the_table_is_refused(stage):
    play, bystander, client = Play(stage), stage["bystander"], stage["client"]
    slots = {
        bystander: (client.id - bystander.id) * ABI["GATE_SLOTS"] + client.slot(),
        client: 1 << 32 | client.slot(),
    }.items()
    scene = play.scene()
    for actor, slot in slots:
        scene.main(actor, cross(actor, "call", "gate", r10=slot))
    events = play.run()
    assert sorted(outline(events)) == ["bystander landed", "client landed"]
    assert {event.status for event in events} == {ABI["JANUS_REVOKED"]}


def test_a_call_needs_a_capability_to_a_live_server(stage):
    play, director = Play(stage), stage["director"]
    bystander, caller, server = stage["bystander"], stage["caller"], stage["server"]
    never_held = play.scene()
    never_held.main(bystander, cross(bystander, "call", "gate"))
    for change in [("control_destroy", server.id), ("control_revoke", server.id, caller.id)]:
        scene = play.scene()
        scene.serve(server)
        scene.main(
            caller,
            call(caller, "target_enter", expect=0),
            call(caller, "sched_block", scene.cue + 1),
            cross(caller, "call", "gate"),
        )
        scene.at_cue = [call(director, *change)]
    play.run()
    assert outline(never_held.events) == ["bystander landed"]
    assert never_held.events[0].status == ABI["JANUS_REVOKED"]
    for scene, error in zip(play.scenes[1:], ["JANUS_SERVER_DIED", "JANUS_REVOKED"], strict=True):
        only(scene.events, "server", "entered")
        assert only(scene.events, "caller", "landed").status == ABI[error]


def test_calls_nest_only_up_to_the_limit():
    assert_depth_is_limited(make_stage(CHAIN))


def assert_depth_is_limited(stage):
    play = Play(stage)
    scene = play.scene()
    first, *middle, last = (stage[role.name] for role in CHAIN)
    scene.serve(last, cross(last, "call", "gate"))
    for link in reversed(middle):
        scene.serve(link, call(link, "target_enter", expect=0))
    scene.main(first, call(first, "target_enter"))
    events = play.run()
    entries = [f"{link.name} entered" for link in [*middle, last]]
    assert outline(events) == [*entries, f"{last.name} landed", f"{first.name} called"]
    assert [event.status for event in events[-2:]] == [ABI["JANUS_TOO_DEEP"], 0]
