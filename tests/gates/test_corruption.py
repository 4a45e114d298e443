"""With direct dispatch a scheduler can write the system domain. The kernel must survive that."""

import random
import re

import pytest

from tests.gates.gate_code import ABI
from tests.gates.play import Play
from tests.gates.stage import Role, make_stage
from tests.gates.steps import WORD, call, say, sleep_until
from tests.gates.transcript import outline

PANIC = "janus: kernel:"
# As in insider.idl: how the kernel comes to look.
SYSTEM_CALL, INTERRUPT = 1, 2
FRAME = ABI.sizes["frame"]
KERNEL_ADDRESS = 0xFFFFFFFF80100000
NON_CANONICAL = 1 << 47


def corrupt(actor, base, structure, field, value, then=0):
    offset, size = ABI.fields[structure][field]
    return call(actor, "insider_corrupt", base + offset, value, size, then)


def top_frame(actor):
    """While its main is in the scheduler."""
    return actor.dcb + ABI.fields["dcb"]["frames"][0] + FRAME


def corruptions_of_own_thread(stage, actor):
    scb, frames = ABI["SCBS_ADDRESS"], ABI["FRAME_COUNT"]
    count = stage.ids["threads"]
    threads = [0, stage["twin"].thread + 16, count, 0xFFFFFFFF, stage["twin"].thread]
    yield from ((scb, "scb", "thread", thread) for thread in threads)
    yield from ((actor.dcb, "dcb", "top", top) for top in [FRAME + 1, frames * FRAME, 0xFFFFFFF0])


def test_a_corrupt_entry_stops_the_running_thread():
    stage = make_stage(dispatch="direct")
    play, client = Play(stage, [stage["twin"]]), stage["client"]
    for corruption in corruptions_of_own_thread(stage, client):
        for then in (SYSTEM_CALL, INTERRUPT):
            scene = play.scene(f"{corruption} {then}")
            step = corrupt(client, *corruption, then)
            scene.main(client, sleep_until(client, scene.cue), say(1), step, say(2))
    play.run()
    for scene in play.scenes:
        assert outline(scene.events) == ["client says"], scene


def test_a_corrupt_frame_is_unwound():
    stage = make_stage(dispatch="direct")
    play, client = Play(stage), stage["client"]
    for identity in (0, WORD, stage.ids["components"], stage["victim"].id):
        scene = play.scene()
        # The scheduler was not busy yet, so it does not miss the rest of this call.
        step = corrupt(client, top_frame(client), "frame", "component", identity, SYSTEM_CALL)
        scene.main(client, step, say(1))
    play.run()
    for scene in play.scenes:
        assert outline(scene.events) == ["client called", "client says"]
        assert scene.events[0].status == ABI["JANUS_SERVER_DIED"]


def test_a_corrupt_context_stops_the_sleeping_thread():
    """Each sleeper has its own address space, so it is the kernel that reads its DCB."""
    cases = [("ip", ip) for ip in (0, NON_CANONICAL, KERNEL_ADDRESS)]
    cases += [("top", top) for top in (1, ABI["FRAME_COUNT"] * FRAME, 0xFFFFFFF0)]
    cast = tuple(Role(f"sleeper-{n}", space=f"space-{n}") for n in range(len(cases) + 1))
    stage = make_stage(cast, "direct")
    play, sleepers = Play(stage), [stage[role.name] for role in cast]
    scene = play.scene()
    for actor in sleepers:
        scene.main(actor, say(1), sleep_until(actor, scene.cue + 1_000_000), say(2))
    for actor, case in zip(sleepers, cases, strict=False):
        scene.at_cue.append(corrupt(stage["director"], actor.dcb, "dcb", *case))
    console = play.boot()
    assert len(re.findall(r"sleeper-\d+\] says: number=1", console)) == len(sleepers)
    assert re.findall(r"(sleeper-\d+)\] says: number=2", console) == [sleepers[-1].name]
    assert "[victim] says" in console and PANIC not in console


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [("ip", 0, "sched: fault: abort"), ("top", 1, "the scheduler's thread cannot run")],
)
def test_without_the_schedulers_own_thread_the_system_ends_and_says_so(field, value, message):
    stage = make_stage(dispatch="direct")
    play = Play(stage)
    play.scene().at_cue = [corrupt(stage["director"], stage["sched"].dcb, "dcb", field, value)]
    assert message in play.boot()


@pytest.mark.long
@pytest.mark.parametrize("seed", range(40))
def test_random_corruption_never_makes_the_kernel_fault(seed):
    """Anything else may happen, as the scheduler's own gates follow what it wrote."""
    stage, generator = make_stage(dispatch="direct"), random.Random(seed)
    play, client = Play(stage, [stage["twin"]]), stage["client"]
    for _ in range(8):
        owner = stage[generator.choice(["client", "twin", "victim"])]
        base, structure = generator.choice(
            [(ABI["SCBS_ADDRESS"], "scb"), (owner.dcb, "dcb"), (top_frame(owner), "frame")]
        )
        field = generator.choice([name for name in ABI.fields[structure] if name != "frames"])
        values = [0, 1, FRAME, WORD, NON_CANONICAL, KERNEL_ADDRESS, generator.getrandbits(64)]
        step = corrupt(client, base, structure, field, generator.choice(values), SYSTEM_CALL)
        play.scene().main(client, step)
    console = play.boot()
    assert PANIC not in console and "the system has ended" in console
