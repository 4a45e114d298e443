"""Each check and each cleaning instruction is taken out of the real gates, and a test fails."""

from contextlib import contextmanager
from functools import partial

import pytest
from iced_x86 import Mnemonic, OpKind

from tests.gates import (
    test_answers,
    test_calls,
    test_dispatch,
    test_jumps,
    test_registers,
    test_returns,
)
from tests.gates.answers import sweep_answer
from tests.gates.gate_code import ABI, gate_code
from tests.gates.jumps import run_jumps
from tests.gates.play import Play
from tests.gates.stage import CAST, make_stage
from tests.gates.sweeps import sweep_call, sweep_dispatch, sweep_return

pytestmark = pytest.mark.long


@contextmanager
def stalling_fails():
    """A switch that the scheduler did not mean can leave every thread waiting."""
    try:
        yield
    except pytest.fail.Exception as stall:
        raise AssertionError(stall) from stall


@stalling_fails()
def starts_its_threads(stage):
    """A new thread has no context in its DCB."""
    play = Play(stage)
    play.scene()
    play.run(timeout=10)


@stalling_fails()
def refuses_a_thread_beyond_the_table(stage):
    beyond = [1 << 32 | stage["victim"].thread]
    assert test_dispatch.statuses_of_dispatches(stage, beyond, timeout=10) == [
        test_dispatch.REFUSED
    ]


@stalling_fails()
def refuses_a_revoked_thread(stage):
    test_dispatch.assert_a_revoked_thread_is_refused(stage, timeout=10)


@stalling_fails()
def leaves_the_kernels_frames_alone(stage):
    test_answers.test_a_call_through_the_kernel_returns_through_it((stage, "kernel"), timeout=10)


# By a check's name, or that without its gate's: the test that is aimed at it.
SCENARIOS = {
    "enters_system_domain": test_calls.test_only_the_system_rights_lead_into_a_gate,
    "leaves_system_domain": test_calls.test_only_the_active_rights_lead_out_of_a_gate,
    "knows_its_thread": test_calls.test_a_jumper_cannot_choose_its_thread,
    "call_has_room": test_calls.assert_depth_is_limited,
    "call_slot_in_table": test_calls.test_a_slot_beyond_the_table_is_refused,
    "call_is_granted": test_calls.test_a_call_needs_a_capability_to_a_live_server,
    "answers_gate_call": test_returns.test_a_return_by_the_other_path_is_a_fault,
    "finds_caller_alive": test_returns.test_no_return_leads_into_a_stopped_caller,
    "answer_follows_gate_call": leaves_the_kernels_frames_alone,
    "answer_finds_caller_alive": test_answers.test_no_answer_leads_into_a_stopped_caller,
    "dispatch_by_scheduler": test_dispatch.test_only_the_scheduler_dispatches,
    "direct_by_scheduler": test_dispatch.assert_direct_dispatch_looks_at_the_scb,
    "thread_in_table": refuses_a_thread_beyond_the_table,
    "is_granted": refuses_a_revoked_thread,
    "keeps_page_table": test_dispatch.test_siblings_take_turns_and_each_sees_only_itself,
    "finds_context": starts_its_threads,
}


def survivors(mutants, show, title):
    """`mutants` maps names to a page, a test, and what make_stage needs for it.

    Only a failed assertion counts, and only if the real gates pass that test.
    """
    for _, test, options in {each[1:]: each for each in mutants.values()}.values():
        test(make_stage(*options))
    alive = []
    for name, (page, test, options) in mutants.items():
        try:
            test(make_stage(*options, gates=page))
        except AssertionError as failure:
            print(f"{name}: {failure}")
        else:
            alive.append(name)
    show(f"{len(mutants) - len(alive)} of {len(mutants)} mutants caught: {title}")
    return alive


def test_every_check_matters(show):
    mutants = {}
    for name, instruction in gate_code().checks.items():
        gate, _, rest = name.partition("_")
        test = SCENARIOS.get(name) or SCENARIOS.get(rest)
        assert test, f"no test is aimed at the check {name}"
        cast = test_calls.CHAIN if test is test_calls.assert_depth_is_limited else CAST
        options = cast, "direct" if gate == "direct" else "protected"
        mutants[name] = gate_code().without(instruction), test, options
    assert survivors(mutants, show, "checks") == []


def crosses_cleanly(stage):
    test_registers.test_only_arguments_and_results_cross((stage, "gate"))


def test_every_cleaning_instruction_matters(show):
    code = gate_code()
    clears = [each for each in code.all(Mnemonic.XOR) if each.op1_kind == OpKind.REGISTER]
    resets = code.all(Mnemonic.CLD, Mnemonic.LDMXCSR, Mnemonic.VZEROALL)
    # A dispatch stays within the scheduler, and has nothing to hide.
    mutants = {
        f"{each} at {code.name(each.ip)}": (code.without(each), test, ())
        for start, end, test in [
            ("callgate", "dispatch_gate", crosses_cleanly),
            (
                "answer_gate",
                "dispatch_by_kernel",
                test_answers.test_only_the_status_reaches_the_caller,
            ),
        ]
        for each in clears + resets
        if code.labels[start] <= each.ip < code.labels[end]
    }
    assert clears and resets
    assert survivors(mutants, show, "cleaning instructions") == []


def jumps_to_every_wrpkru(stage):
    run_jumps(stage, test_jumps.jumps_to(stage, test_jumps.switches_of_rights(), ["server"]))


def test_the_undirected_jumps_find_an_unchecked_wrpkru(show):
    """So their verdict can be a failure. Wrong rights do no harm inside the dispatch gate."""
    mutants = {
        name: (gate_code().without(instruction), jumps_to_every_wrpkru, ())
        for name, instruction in gate_code().checks.items()
        if name.endswith("_system_domain") and name != "dispatch_enters_system_domain"
    }
    assert survivors(mutants, show, "by the jumps alone") == []


def test_the_sweeps_find_a_gate_that_the_kernel_does_not_restart(show):
    """The page's header tells the kernel where each gate lies."""
    code, size, mutants = gate_code(), ABI.sizes["gate_span"], {}
    for gate, sweep, dispatch in [
        ("callgate", sweep_call, "protected"),
        ("return_gate", sweep_return, "protected"),
        ("dispatch_gate", sweep_dispatch, "protected"),
        ("direct_dispatch", sweep_dispatch, "direct"),
        ("answer_gate", sweep_answer, "protected"),
    ]:
        entry, change = (
            ("dispatch_gate.left", "destroy") if gate == "answer_gate" else (gate, "revoke")
        )
        fields = {"entry": entry, "committed": f"{gate}.committed", "left": f"{gate}.left"}
        span = ABI.pack("gate_span", {field: code.labels[fields[field]] for field in fields})
        page = code.page.replace(span, bytes(size), 1)
        mutants[gate] = page, partial(sweep, change=change), (CAST, dispatch)
    assert survivors(mutants, show, "restarts") == []
