"""A system call acts for the active component, however many gates lie since the last one."""

import random
from collections import defaultdict

import pytest

from tests.gates.gate_code import ABI
from tests.gates.play import Play
from tests.gates.stage import Role, make_stage
from tests.gates.steps import WORD, call, say, sleep_until, system_call

WALKS = 12
MOVES = 24
REST = 2_000_000
# Two chains, each with a thread of its own. Every other component may read the counters.
CHAINS = [["a0", "a1", "a2", "a3"], ["b0", "b1", "b2", "b3"]]
HOLDERS = {"a0", "a2", "b1", "b3"}
CAST = tuple(
    Role(name, server, grants=("counters",) * (name in HOLDERS))
    for chain in CHAINS
    for name, server in zip(chain, [*chain[1:], "victim"], strict=True)
)


def write_walk(stage, scene, generator):
    """Calls, returns, yields and probes at random. Returns who probes, in order."""
    parts = defaultdict(list)
    calls = defaultdict(int)
    depths, probers = [0, 0], []

    def active():
        return stage[CHAINS[turn][depths[turn]]]

    def add(step):
        parts[active().name, calls[active().name]].append(step)

    def do(function):
        add(call(active(), function, expect=0, hushed=True))

    def probe():
        # Keys do not restrict fetching, so it can use anyone's `syscall` instruction.
        owner = stage[generator.choice([active().name, *CHAINS[0], *CHAINS[1]])]
        counter = {"rdi": ABI["SLOT_COUNTERS"], "rsi": ABI["COUNTER_SYSTEM_CALLS"]}
        add(system_call(active(), "SYS_COUNTER_READ", owner, hushed=True, **counter))
        probers.append(active().name)

    def rest_until(actor, time):
        return sleep_until(actor, scene.cue + time, hushed=True)

    for turn, chain in enumerate(CHAINS):
        parts[chain[0], 0].append(rest_until(stage[chain[0]], turn))
    turn = 0
    for _ in range(MOVES):
        move = generator.choice(["call", "call", "return", "yield"])
        if move == "call" and depths[turn] + 1 < len(CHAINS[turn]):
            do("target_enter")
            depths[turn] += 1
            calls[active().name] += 1
            # A part without steps would print at once.
            add(say(0, hushed=True))
        elif move == "return" and depths[turn]:
            depths[turn] -= 1
        else:
            do("sched_yield_now")
            turn = 1 - turn
        if generator.random() < 0.5:
            probe()
    # Both threads rest before they unwind, and then each component prints what it has seen.
    add(rest_until(active(), REST))
    turn = 1 - turn
    add(rest_until(active(), REST))
    for role in reversed(CAST):
        actor = stage[role.name]
        for number in range(1, calls[role.name] + 1):
            scene.serve(actor, *parts[role.name, number], call=number)
        scene.main(actor, *parts[role.name, 0], rest_until(actor, 2 * REST), say(0))
    return probers


@pytest.mark.parametrize("dispatch", ["protected", "direct"])
def test_capabilities_follow_calls_returns_and_switches(dispatch):
    stage = make_stage(CAST, dispatch)
    play, generator = Play(stage), random.Random(dispatch)
    walks = [write_walk(stage, play.scene(), generator) for _ in range(WALKS)]
    play.run()
    assert {name for probers in walks for name in probers} == {role.name for role in CAST}
    for scene, probers in zip(play.scenes, walks, strict=True):
        results = defaultdict(list)
        for event in scene.events:
            assert event.kind != "fault", event
            if event.kind == "landed":
                results[event.actor].append(event["rax"])
        in_order = [(name, results[name].pop(0)) for name in probers]
        refusals = {result for name, result in in_order if name not in HOLDERS}
        assert refusals <= {ABI["KERNEL_BAD_CAPABILITY"] & WORD}
        # The counter rose by one with each probe: the kernel saw nothing of what lay between.
        starts = {result - n for n, (name, result) in enumerate(in_order) if name in HOLDERS}
        assert len(starts) <= 1 and all(0 < start < 1 << 32 for start in starts), in_order
