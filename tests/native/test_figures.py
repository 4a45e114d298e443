"""Which figures in cycles are reported, and which are refused. None of this asserts a speed."""

import re
import subprocess

import pytest

from composer.bench import catalog, native, native_runner
from composer.errors import JanusError
from tests.support import build, variant

pytestmark = pytest.mark.usefixtures("host_keys")


@pytest.mark.parametrize(
    "name", ["call", "yield", "l4-c1", "l4-c2", "channel", "channel-2-cores", "mutex"]
)
def test_timed_loops_make_no_entry(name):
    command = native_runner.command(build(catalog.SPECS[name]))
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    totals = re.findall(r" median .* in all (\d+) of [1-9]", done.stdout)
    assert totals == ["0"] * list(catalog.SPECS.values()).count(catalog.SPECS[name])


def test_a_figure_with_the_runner_on_its_path_is_refused(tmp_path):
    spec = variant(catalog.SPECS["call-kernel"], tmp_path, {"{ name": "{ samples = 20, name"})
    with pytest.raises(JanusError, match=r"call-kernel entered the kernel \d+ times in 20 "):
        native.run_meter("meter", native_runner.command(build(spec)), ["call-kernel"])


def test_a_benchmark_whose_work_did_not_happen_is_refused():
    command = native_runner.command(build("tests/native/idle.toml"))
    with pytest.raises(JanusError, match="the server did not run every call"):
        native.run_meter("meter", command, ["call"])


def test_benchmarks_that_need_the_kernel_have_no_figure():
    assert native.measure(["call-kernel", "l4-c3", "l4-c4"]) == []


@pytest.mark.parametrize(
    ("names", "linux_alone"),
    [
        (["call"], ["getppid"]),
        pytest.param(["mutex", "aggregate-5"], ["getppid", "multiget-5"], marks=pytest.mark.long),
    ],
)
def test_linux_and_the_floor_stand_beside_janus(names, linux_alone):
    results = native.measure(names)
    assert sorted((each.name, each.system) for each in results) == sorted(
        [(name, system) for name in names for system in ("janus", "linux")]
        + [(name, "linux") for name in linux_alone]
        + [("call", "floor")]
    )
    assert all(each.unit == "cycles" for each in results)
    assert all(0 < each.median <= each.p99 <= each.max for each in results)
