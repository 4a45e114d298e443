"""The benchmark components do their work, and enter the kernel only where they must."""

import pytest

from bench.harness import catalog
from bench.harness.guests import booted
from composer.errors import JanusError
from tests.support import ROOT, build, variant


def entries(spec, mpk=True):
    results = booted.run_spec(spec, mpk)
    assert all(0 < each.median <= each.p99 <= each.max for each in results)
    assert [each.name for each in results] == [n for n, s in catalog.SPECS.items() if s == spec]
    return {each.name: each.entries for each in results}


@pytest.mark.parametrize(
    "name", ["call", "yield", "l4-c1", "l4-c2", "channel", "mutex", "aggregate-1"]
)
def test_gates_never_enter_the_kernel(name):
    assert set(entries(catalog.SPECS[name]).values()) == {0}


@pytest.mark.parametrize(
    ("name", "mpk", "expected"),
    [
        ("call-kernel", True, 2),  # a call and a return
        ("call-kernel-sync", True, 2),
        ("l4-c3", True, 4),  # two of each; inside the scheduler, the dispatch gate serves
        ("l4-c4", True, 2),  # two dispatches
        ("call", False, 2),
        ("yield", False, 6),
    ],
)
def test_kernel_entries_where_gates_cannot_serve(name, mpk, expected):
    assert entries(catalog.SPECS[name], mpk)[name] == expected


@pytest.mark.parametrize("name", ["interrupt", "create"])
def test_the_kernel_takes_part(name):
    assert entries(catalog.SPECS[name])[name] > 0


def test_a_split_costs_the_same_in_every_boot():
    assert booted.measure_split() == booted.measure_split()


def test_the_meter_gives_known_lengths_exactly():
    (nothing, ramp) = booted.run_spec(ROOT / "tests/bench/ruler.toml")
    assert (nothing.median, nothing.p99, nothing.max, nothing.entries) == (0, 0, 0, 0)
    # 100 samples of 2, 4, ... 200 instructions, and a system call in each counting round.
    assert (ramp.median, ramp.p99, ramp.max, ramp.entries) == (100, 198, 200, 1)


def test_the_papers_configurations_share_their_programs():
    programs = [build(catalog.SPECS[f"l4-c{number}"]).programs for number in range(1, 5)]
    assert programs[1:] == programs[:-1]


def test_work_that_did_not_happen_gives_no_figure(tmp_path):
    spec = variant(catalog.SPECS["l4-c2"], tmp_path, {'ipc = ["server"]': ""})
    with pytest.raises(JanusError, match=r"(?s)status 1.*l4-c2: Operation not permitted"):
        booted.run_spec(spec)
