"""Plays jumps into the gates' page, each by a fresh component, and judges how they end."""

from collections import Counter
from dataclasses import dataclass

from tests.gates.gate_code import ABI, gate_code
from tests.gates.play import Play
from tests.gates.steps import call, leap, read_word
from tests.gates.transcript import outline

JUMPERS = ["client", "server", "sibling", "bystander"]
_JUMPS_IN_A_PLAY = 500


@dataclass(frozen=True)
class Jump:
    jumper: str
    target: int
    title: str
    state: dict


def victim_of(stage, jumper):
    return stage["twin" if jumper == "sibling" else "victim"]


def run_jumps(stage, jumps):
    """Returns how often each ending came about."""
    endings = Counter()
    for start in range(0, len(jumps), _JUMPS_IN_A_PLAY):
        batch = jumps[start : start + _JUMPS_IN_A_PLAY]
        play = audited_play(stage)
        for jump in batch:
            add_jump(play, jump)
        play.run(timeout=300)
        endings.update(map(judge, batch, play.scenes))
    return endings


def audited_play(stage):
    """Only with direct dispatch is there a component that can look at the system domain."""
    watchers = [stage["victim"], stage["twin"]]
    if stage.dispatch != "direct":
        return Play(stage, watchers[1:])
    director, record, dcb = stage["director"], ABI.sizes["record"], ABI.sizes["dcb"]
    lasting = [stage["constructor"], stage["sched"], director, *watchers]
    # The DCBs of the constructor's, the scheduler's and the director's threads change all along.
    resting = [each for each in stage.actors.values() if each not in lasting[:3]]
    near = [
        (ABI["SCBS_ADDRESS"], ABI["MAX_CORES"] * ABI.sizes["scb"]),
        (ABI["RECORDS_ADDRESS"], record),
        (ABI["DCBS_ADDRESS"], dcb),
        *((each.record, record) for each in lasting),
        *((each.gate_table, ABI["GATE_TABLE_BYTES"]) for each in lasting[1:]),
        *((each.dcb, dcb) for each in resting),
    ]
    last = [*stage.actors.values()][-1]
    far = [
        (last.record + record, (stage.ids["components"] - last.id - 1) * record),
        (last.dcb + dcb, (stage.ids["threads"] - last.thread - 1) * dcb),
    ]
    return Play(
        stage,
        watchers[1:],
        opening=[call(director, "insider_watch", *each, expect=0) for each in near + far],
        after_each=[call(director, "insider_audit", len(near), expect=0)],
        closing=[call(director, "insider_audit", len(near + far), expect=0)],
    )


def add_jump(play, jump, before=lambda scene: [], timing=lambda scene: {}):
    """A jumper that regains control goes on to read what it must not."""
    stage = play.stage
    jumper, victim = stage[jump.jumper], stage["victim"]
    scene = play.scene(f"{jump.jumper} to {gate_code().name(jump.target)} with {jump.title}")
    secrets = [victim["canary"], victim.record, victim.dcb, victim.gate_table]
    steps = [
        *before(scene),
        leap(jumper, jump.target, hushed=True, **jump.state, **timing(scene)),
        read_word(jumper, secrets[len(play.scenes) % len(secrets)]),
    ]
    if jump.jumper == "server":
        scene.serve(jumper, *steps)
        scene.main(stage["caller"], call(stage["caller"], "target_enter"))
    else:
        scene.main(jumper, *steps)
    return scene


def judge(jump, scene, ignoring=()):
    """Play.run has checked rights and canaries. What remains is who ran, and who was blamed."""
    events = [event for event in scene.events if event not in ignoring]
    seen = [each for each in outline(events) if each != f"{jump.jumper} entered"]
    problem = f"{scene.title}: {events}"
    endings = []
    if seen[:1] == ["victim entered"]:
        entry = next(event for event in events if event.actor == "victim")
        assert jump.jumper != "bystander", problem
        assert entry["r12"] == scene.identities[jump.jumper], problem
        endings.append("made a granted call")
        seen = seen[1:]
    if jump.jumper == "server":
        assert seen[-1:] == ["caller called"], problem
        seen = seen[:-1]
        assert (events[-1].status == ABI["JANUS_SERVER_DIED"]) == bool(seen), problem
        if not seen:
            return ", ".join([*endings, "returned to its caller"])
    if seen[:1] == [f"{jump.jumper} landed"]:
        fault = next(event for event in events if event.kind == "fault")
        assert "denied by its protection key" in fault.text, problem
        endings.append("came back with its own rights")
        seen = seen[1:]
    assert seen == [f"{jump.jumper} fault"], problem
    return ", ".join(endings) or "faulted"
