"""Nothing but arguments and results crosses a call, and nothing left in the CPU does harm."""

from tests.gates.gate_code import ABI, gate_code
from tests.gates.play import Play
from tests.gates.steps import (
    ARGUMENTS,
    PLAIN_FLAGS,
    PLAIN_X87_CONTROL,
    REGISTERS,
    call,
    cross,
    leap,
)
from tests.gates.transcript import only, outline

RESULTS = ARGUMENTS[:3]
ARITHMETIC, TF, DF, NT, AC, ID = 0x8D5, 1 << 8, 1 << 10, 1 << 14, 1 << 18, 1 << 21
SECRET = 0x5EC2E75EC2E75E00
DIRT = {
    **{name: SECRET + number for number, name in enumerate(REGISTERS) if name != "rsp"},
    "flags": PLAIN_FLAGS | ARITHMETIC | DF | NT | AC | ID,
    "pattern": SECRET,
    "mxcsr": 0xE07F,  # every exception unmasked and flagged, and the other modes changed
    "x87_control": 0x0C40,  # the same, so that the next x87 instruction faults
    "x87_status": 0x80BF,
    "fs_base": 0x5EC2E7000,
    "selector": ABI["USER_DATA"],
}


def dirty(actor, direction, path, **changes):
    state = DIRT | ({"r10": actor.slot()} if direction == "call" else {}) | changes
    return cross(actor, direction, path, **state)


def assert_clean(event, passed, own=()):
    """`own` are the registers that hold the receiver's own addresses."""
    unexpected = {
        name: hex(event[name])
        for name in [*REGISTERS, "lower", "upper"]
        if name not in (*own, "rsp") and event[name] != passed.get(name, 0)
    }
    assert not unexpected, event
    assert event["mxcsr"] == ABI["DEFAULT_MXCSR"], event
    assert not event["flags"] & (DF | TF), event
    assert event["gs"] == ABI["SCBS_ADDRESS"], event


def from_kernel(event, actor):
    """sysret leaves the receiver's own instruction pointer and flags."""
    assert event["rcx"] >> ABI["KEY_SHIFT"] == actor.key, event
    return {"rcx": event["rcx"], "r11": PLAIN_FLAGS}


def test_only_arguments_and_results_cross(route):
    stage, path = route
    play, outer, caller, server = Play(stage), stage["outer"], stage["caller"], stage["server"]
    # One call down, so that no offset in a gate's registers happens to be zero.
    for flags in (PLAIN_FLAGS, DIRT["flags"]):
        scene = play.scene()
        scene.serve(server, dirty(server, "return", path, flags=flags))
        scene.serve(caller, dirty(caller, "call", path, flags=flags))
        scene.main(outer, call(outer, "target_enter", expect=0))
    play.run()
    flags_seen = set()
    for scene in play.scenes:
        assert outline(scene.events) == ["caller entered", "server entered", "caller landed"]
        _, entry, back = scene.events
        told = {"r12": scene.identities["caller"], "r15": server["janus_export_target_enter"]}
        told |= {"r11": server["janus_serve"]} if path == "gate" else from_kernel(entry, server)
        assert_clean(entry, {name: DIRT[name] for name in ARGUMENTS} | told)
        told = {} if path == "gate" else from_kernel(back, caller)
        assert_clean(back, {name: DIRT[name] for name in RESULTS} | told)
        assert back["rsp"] == caller.stack + 8
        # The gates let these three through; see test_state_that_a_program_relies_on_is_its_own.
        ignored = NT | AC | ID if path == "gate" else 0
        flags_seen.add((entry["flags"] & ~ignored, back["flags"] & ~ignored))
    assert len(flags_seen) == 1


def test_a_server_that_faults_leaves_nothing(route):
    stage, path = route
    play, caller, server = Play(stage), stage["caller"], stage["server"]
    scene = play.scene()
    scene.serve(server, leap(server, server["read_word"], **DIRT))
    scene.main(caller, cross(caller, "call", path))
    back = only(play.run(), "caller", "landed")
    assert back.status == ABI["JANUS_SERVER_DIED"]
    assert_clean(back, {"rdi": back["rdi"], "r11": PLAIN_FLAGS}, own=["rcx"])
    assert (back["x87"], back["fcw"], back["fsw"]) == (0, PLAIN_X87_CONTROL, 0)
    assert back["flags"] == PLAIN_FLAGS


def careful_play(stage, path):
    """A program that uses FS and x87, with secrets in the latter, meets one that is hostile."""
    play = Play(stage)
    careful, hostile = stage["careful"], stage["careful-caller"]
    scene = play.scene("as a server")
    scene.serve(careful, leap(careful, careful["landing"], pattern=SECRET, x87_control=0x0F7F))
    scene.main(hostile, dirty(hostile, "call", path))

    careful, hostile = stage["careful-client"], stage["server"]
    scene = play.scene("as a client")
    own = {"pattern": SECRET, "x87_control": 0x0F7F, "mxcsr": 0x7F81}
    stub = leap(careful, careful["janus_cross"], rax=careful["janus_import_target_enter"], **own)
    scene.serve(hostile, dirty(hostile, "return", "gate" if stage.mpk else "kernel"))
    scene.main(careful, leap(careful, careful["landing"]), stub)
    play.run()
    return [scene.events for scene in play.scenes]


def test_state_that_a_program_relies_on_is_its_own(route):
    """After each step such a program also computes with x87 and TLS. AC is without effect."""
    as_server, as_client = careful_play(*route)
    assert outline(as_server) == ["careful entered", "careful landed", "careful-caller landed"]
    assert outline(as_client) == [
        "careful-client landed",
        "server entered",
        "careful-client landed",
    ]
    (entry, _, hostile_client), (before, hostile_server, back) = as_server, as_client
    for event in (entry, back):
        assert not event["flags"] & (NT | AC | DF) and not event["fsw"], event
    assert entry["fs"] >> ABI["KEY_SHIFT"] == route[0]["careful"].key
    assert (entry["fcw"], back["fcw"], back["mxcsr"]) == (PLAIN_X87_CONTROL, 0x0F7F, 0x7F81)
    assert back["fs"] == before["fs"]
    for event in (hostile_client, hostile_server):
        assert (event["x87"], event["fcw"], event["fsw"]) == (0, PLAIN_X87_CONTROL, 0), event


def test_the_thread_pointer_does_not_show(stage):
    (entry, _, hostile_client), (before, hostile_server, _) = careful_play(stage, "gate")
    assert hostile_client["fs"] != entry["fs"] and hostile_server["fs"] != before["fs"]


def test_a_fault_is_blamed_on_the_side_that_caused_it(route):
    stage, path = route
    play, caller, server = Play(stage), stage["caller"], stage["server"]
    canary = stage["victim"]["canary"]

    def tricks(actor, direction):
        """Each with whether the crossing takes place."""
        slot = {"r10": actor.slot(), "rax": ABI[f"SYS_{direction.upper()}"]}
        gate = gate_code().labels["callgate" if direction == "call" else "return_gate"]
        stub = actor["stepped_jump" if path == "gate" else "stepped_system_call"]
        yield leap(actor, stub, r11=gate, **slot), path == "kernel"
        yield cross(actor, direction, path, gs_selector=ABI["USER_DATA"]), path == "kernel"
        for stack in (0, canary, 1 << 63):
            yield cross(actor, direction, path, rsp=stack), "on a bad stack"

    expected = []
    for step, crosses in tricks(caller, "call"):
        scene = play.scene()
        scene.serve(server)
        scene.main(caller, step)
        ending = "caller landed" if crosses is True else "caller fault"
        expected.append(["server entered", ending] if crosses else [ending])
    for step, crosses in tricks(server, "return"):
        scene = play.scene()
        scene.serve(server, step)
        scene.main(caller, cross(caller, "call", path))
        expected.append(["server entered", *([] if crosses else ["server fault"]), "caller landed"])
    play.run()
    assert [outline(scene.events) for scene in play.scenes] == expected
    for event in (
        event for scene in play.scenes for event in scene.events if event.kind != "fault"
    ):
        assert not event["flags"] & TF and event["gs"] == ABI["SCBS_ADDRESS"], event
