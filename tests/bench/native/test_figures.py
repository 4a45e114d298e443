"""Which figures in cycles are reported, and which are refused. None of this asserts a speed."""

import os
import subprocess
from dataclasses import replace

import pytest

from bench.harness import catalog
from bench.harness.native import cycles as native
from bench.harness.native import runner as native_runner
from bench.harness.native.contest import hold
from composer.errors import JanusError
from tests.bench.native.guest import hold_in_guest
from tests.support import ROOT

ROUNDS = 6
WITHOUT_TWINS = ["call", "l4-c1", "l4-c2", "channel-2-cores", "mutex-uncontended"]
WITH_TWINS = ["yield", "channel", "channel-equal", "mutex", "aggregate-5", "multiget-5"]

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the runner is for x86-64")


def hold_here(contest):
    try:
        return hold(contest, ROUNDS)
    except JanusError as error:
        return error


@pytest.fixture(scope="module", params=["host", pytest.param("guest", marks=pytest.mark.long)])
def outcomes(request, tmp_path_factory):
    if request.param == "host":
        request.getfixturevalue("host_keys")
    call = native.prepare(["call"])
    idle = native.image_of(ROOT / "tests/bench/native/idle.toml", ["call"])
    contests = {
        "all": native.prepare(WITHOUT_TWINS + WITH_TWINS),
        "kernel": native.prepare(["call-kernel"]),
        "idle": replace(call, images=[idle]),
    }
    if request.param == "host":
        return {name: hold_here(contest) for name, contest in contests.items()}
    found = hold_in_guest(list(contests.values()), ROUNDS, tmp_path_factory.mktemp("guest"))
    return dict(zip(contests, found, strict=True))


@pytest.fixture
def results(outcomes):
    if isinstance(outcomes["all"], JanusError):
        raise outcomes["all"]
    return outcomes["all"]


def test_linux_and_the_floor_stand_beside_janus(results):
    assert sorted((each.name, each.system) for each in results) == sorted(
        [(name, "janus") for name in WITHOUT_TWINS + WITH_TWINS]
        + [(name, "linux") for name in [*WITH_TWINS, "getppid"]]
        + [("call", "floor")]
    )
    assert all(each.unit == "cycles" for each in results)
    assert all(0 < each.median <= each.p99 <= each.max for each in results)
    assert all(each.to_floor > 0 for each in results if each.system == "janus")
    assert {each.name for each in results if each.to_janus} == set(WITH_TWINS)


def test_timed_loops_make_no_entry(results):
    assert {each.entries for each in results if each.system != "linux"} == {0}


def test_a_figure_with_the_runner_on_its_path_is_refused(outcomes):
    assert "call-kernel entered the kernel" in str(outcomes["kernel"])
    assert f" times in {200 * ROUNDS} operations" in str(outcomes["kernel"])


def test_a_benchmark_whose_work_did_not_happen_is_refused(outcomes):
    assert "the server did not run every call" in str(outcomes["idle"])


def test_benchmarks_that_need_the_kernel_have_no_figure():
    assert native.measure(["call-kernel", "l4-c3", "l4-c4"]) == []


def test_the_runner_links_even_on_a_host_without_keys():
    runner = native.image_of(catalog.SPECS["call"], ["call"]).command[0]
    trial = subprocess.run([runner], capture_output=True, text=True, timeout=60)
    assert trial.returncode == 0 or trial.stderr.startswith("cannot ")
    assert trial.returncode == 0 or native_runner.unavailable()
