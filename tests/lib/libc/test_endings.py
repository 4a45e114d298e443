"""Every way for a component to end, and what becomes of its buffered output."""

import re

import pytest

from tests.support import ROOT, run_system

ORDERLY = "buffered, atexit ran, destructor ran"


@pytest.fixture(scope="module")
def console(mpk):
    return run_system("tests/lib/libc/endings.toml", mpk=mpk).console


def run_alone(ending, tmp_path, mpk):
    spec = tmp_path / "ending.toml"
    spec.write_text(
        f'[[components]]\nname = "alone"\nimg = "{ROOT}/tests/lib/libc/endings"\n'
        f'params = {{ending = "{ending}"}}\n'
    )
    return run_system(spec, mpk=mpk)


def text_of(name, console):
    """What was buffered and libc's reason are two writes, so another's line may come between."""
    return "".join(re.findall(rf"(?m)^\[{name}\] (.*)$", console))


def has_fault(name, cause, console):
    return re.search(rf"^janus: .*\b{name}\b.*{cause}", console, re.MULTILINE)


@pytest.mark.parametrize(("ending", "status"), [("return", 3), ("thread_calls_exit", 6)])
def test_exit_runs_handlers_flushes_and_gives_the_status(ending, status, tmp_path, mpk):
    result = run_alone(ending, tmp_path, mpk)
    assert f"[alone] {ORDERLY}\n" in result.console
    assert result.status == status


def test_pthread_exit_from_main_waits_for_the_last_thread(tmp_path, mpk):
    result = run_alone("pthread_exit", tmp_path, mpk)
    assert "[alone] buffered, outlived main, atexit ran, destructor ran\n" in result.console
    assert result.status == 0


@pytest.mark.parametrize("ending", ["abort", "assert"])
def test_abort_flushes_but_runs_no_handlers(console, ending):
    assert f"[{ending}] buffered, \n" in console
    assert has_fault(ending, "abort", console)


@pytest.mark.parametrize(
    ("ending", "signal"),
    [("raise", "15 (SIGTERM)"), ("alarm", "14 (SIGALRM)"), ("pthread_kill", "1 (SIGHUP)")],
)
def test_fatal_signal_is_named_and_waits_for_no_call(console, ending, signal):
    assert text_of(ending, console) == f"buffered, libc: ended by signal {signal}"
    assert has_fault(ending, "abort", console)


def test_real_time_signal_is_named(tmp_path, mpk):
    assert "ended by signal 64 (SIGRTMIN+29)\n" in run_alone("real_time", tmp_path, mpk).console


def test_alarm_without_a_thread_says_so(console):
    assert "buffered, libc: alarm needs a thread: raise `threads`" in text_of("threadless", console)


def test_failed_assert_names_its_condition(console):
    assert '[assert] Assertion failed: !is("assert")' in console


def test_pthread_stack_has_a_guard(console):
    assert "survived" not in console
    assert has_fault("overflow", "fault", console)


@pytest.mark.parametrize("misuse", ["double_free", "past_the_block"])
def test_the_cache_of_blocks_hides_no_misuse(console, misuse):
    assert has_fault(misuse, "fault", console)


def test_server_cannot_end_its_callers_thread(console):
    assert "libc: a server function tried to end its caller's thread" in console
    assert "[customer] the server died\n" in console
