"""Channels between components: set-up, events, peers that die or scribble, and the calls made."""

import re

import pytest

from composer.errors import JanusError
from tests.lib.patina.systems import checks_in
from tests.support import build, run_system, variant

OPERATIONS = 1000
UNCONTENDED = [
    "send",
    "receive",
    "polls",
    "local_message",
    "mutex",
    "semaphore",
    "pthread_mutex",
    "posix",
]


@pytest.fixture(scope="module", params=["icount", "parallel"])
def result(request, mpk, tmp_path_factory):
    if request.param == "icount":
        return run_system("tests/lib/patina/remote.toml", mpk=mpk, icount=True)
    folder = tmp_path_factory.mktemp("remote")
    return run_system(
        variant("tests/lib/patina/remote.toml", folder, {"cores = [0]": "cores = [1]"}), mpk=mpk
    )


@pytest.mark.parametrize("check", checks_in("tests/lib/patina/driver"))
def test_check_passes(result, check):
    assert f"[driver] passed {check}\n" in result.console


def test_only_peers_fault_and_only_on_purpose(result):
    faults = re.findall(r"^janus: ([a-z]+)\S*: fault: (.*) \(thread", result.console, re.MULTILINE)
    assert set(faults) == {("peer", "invalid instruction")}
    assert "FAILED" not in result.console


def test_the_manager_must_be_in_deps(tmp_path):
    with pytest.raises(JanusError, match='add "chanmgr" to its deps'):
        build(variant("tests/lib/patina/relay.toml", tmp_path, {'deps = ["chanmgr"]': ""}))


def test_a_bad_limit_is_refused(tmp_path):
    changes = {'img = "chanmgr"': 'img = "chanmgr"\nparams = { ends_per_client = "many" }'}
    result = run_system(variant("tests/lib/patina/relay.toml", tmp_path, changes))
    assert result.status != 0
    assert 'ends_per_client must be from 1 to 65535, not "many"' in result.console


def meter(mpk):
    result = run_system("tests/lib/patina/meter.toml", mpk=mpk, icount=True)
    assert result.status == 0
    return {
        name: {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", line)}
        for name, line in re.findall(r"^\[meter\] (\w+): (.*)$", result.console, re.MULTILINE)
    }


def test_calls_by_the_kernels_count():
    calls = {name: figures["calls"] / OPERATIONS for name, figures in meter(mpk=False).items()}
    assert [calls[f"uncontended_{name}"] for name in UNCONTENDED] == [0] * len(UNCONTENDED)
    # A wake and a block for each thread that sleeps, so none goes to the manager.
    assert (calls["channel_to_higher"], calls["channel_to_equal"]) == (2, 4)
    assert (calls["event_to_higher"], calls["event_to_equal"]) == (2, 4)


def test_no_call_enters_the_kernel_with_gates():
    figures = meter(mpk=True)
    assert {each["calls"] for each in figures.values()} == {0}
