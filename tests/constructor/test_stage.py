"""The director's cases: faults, restarts, control and limits. They are in director/."""

import re

import pytest

from tests.constructor.specs import entry
from tests.constructor.stage import CASES, failures, play, stage_with

PUPPETS = ["mortal", "phoenix", "heir", "grandchild"]
ROUNDS = 1000
STORM = "a_storm_of_faults_and_orders_leaves_a_sound_system"


@pytest.mark.parametrize("case", CASES)
def test_case(played, case):
    assert not failures(played, [case])


def test_gates_come_and_go_with_capabilities(played, mpk):
    call = 0 if mpk else 1
    counts = f"held {call}, revoked 1, delegated {call}, dead 1, new {call}"
    assert f"kernel calls: {counts}\n" in played["gates_follow_capabilities"]


def test_the_crash_loop_did_loop(played):
    assert played["a_crash_loop_starves_nobody"].count("janus: looper restarts\n") >= 3


def test_a_storm_causes_only_the_faults_that_were_ordered(played):
    faults = re.findall(r"(?m)^janus: (\S+): fault: (.*) \(", played[STORM])
    assert {cause for name, cause in faults if name == "store"} == {"invalid instruction"}
    assert {cause for name, cause in faults if name != "store"} == {"read of 0x0: null pointer"}


@pytest.mark.long
@pytest.mark.parametrize(("seed", "quantum"), [(2, 10), (3, 37)])
def test_longer_storms(seed, quantum, mpk, tmp_path):
    spec = stage_with(only=STORM, seed=seed, rounds=200)
    entry(spec, "sched")["params"]["quantum_us"] = quantum
    played = play(spec, tmp_path, mpk=mpk)
    assert not failures(played, [STORM])
    test_a_storm_causes_only_the_faults_that_were_ordered(played)


def test_a_component_that_cannot_start_says_why(played):
    assert (
        "janus: orphan cannot start without stillborn\n"
        in played["a_fault_in_init_keeps_clients_from_starting"]
    )
    assert (
        "janus: no-room-for-stacks cannot start: its memory is too small for its stacks\n"
        in played["creation_without_room_fails_cleanly"]
    )


def test_no_component_speaks_as_another(played):
    assert played["the_console_says_whose_each_line_is"].splitlines() == [
        "[director] ab?[Ac?",
        "[director] janus: store: fault: forged",
        "[director] " + "0" * 1000,
        "[heir] h",
        "[mortal] m",
    ]


def test_a_line_waits_only_while_it_fits(played):
    lines = played["a_long_line_is_printed_in_pieces"].splitlines()
    assert (lines[0], lines[-1]) == ("[director] " + "x" * 252, "[director] " + "x" * 12)


def test_the_unscanned_component_is_stopped_by_its_page_table(played):
    report = played["it_reaches_nobodys_memory"]
    assert re.findall(r"(?m)^janus: (\S+): fault: .*: (.*) \(", report) == [
        *[("rogue", "not mapped")] * 6,
        ("rogue", "denied by the page table"),
        *[("rogue", "not mapped")] * 3,
    ]


@pytest.mark.long
def test_a_thousand_restarts_leak_nothing(mpk, tmp_path):
    case = "crashes_and_restarts_leak_nothing"
    played = play(stage_with(only=case, rounds=ROUNDS), tmp_path, mpk=mpk, timeout=300)
    assert not failures(played, [case])
    assert played[case].count("janus: phoenix restarts\n") == ROUNDS


def split_below_the_store(spec):
    spec["address_spaces"] = [
        {"name": "root", "components": ["store"]},
        {"name": "left", "parent": "root", "components": PUPPETS[:2]},
        {"name": "right", "parent": "root", "components": PUPPETS[2:]},
        {"name": "below", "parent": "left", "components": ["director"]},
    ]


def store_apart(spec):
    entry(spec, "store")["scan"] = False


def direct_dispatch(spec):
    spec["system"] = {"dispatch": "direct"}


def short_turns(spec):
    entry(spec, "sched")["params"]["quantum_us"] = 13


@pytest.mark.parametrize("rounds", [20, pytest.param(300, marks=pytest.mark.long)])
def test_a_storm_on_parallel_cores(rounds, mpk, tmp_path):
    spec = stage_with(only=STORM, seed=4, rounds=rounds)
    for number, name in enumerate([*PUPPETS, "store"]):
        entry(spec, name)["cores"] = [1 + number % 3]
    played = play(spec, tmp_path, icount=False, mpk=mpk, timeout=300)
    assert not failures(played, [STORM])
    test_a_storm_causes_only_the_faults_that_were_ordered(played)


@pytest.mark.long
@pytest.mark.parametrize(
    "change",
    [split_below_the_store, store_apart, direct_dispatch, short_turns],
)
def test_placement_and_timing_change_nothing(change, tmp_path):
    spec = stage_with()
    change(spec)
    assert not failures(play(spec, tmp_path, timeout=120))
