"""L4-style IPC."""

import re

import pytest

from tests.realtime.consoles import console_of, passed
from tests.support import ROOT, build


@pytest.mark.parametrize("cores", [1, 2])
def test_rendezvous(mpk, cores):
    console = console_of("rendezvous.toml", mpk, cores=cores)
    assert len(passed(console)) == 8
    assert "[behind] a second server thread is refused" in console


@pytest.mark.parametrize(
    ("name", "calls", "dispatches"), [("c1", 0, 0), ("c2", 0, 0), ("c3", 2, 0), ("c4", 0, 2)]
)
def test_the_papers_configurations(name, calls, dispatches, capsys):
    spec = ROOT / f"composer-specs/l4-{name}.toml"
    assert build(spec).programs == build("composer-specs/l4-c2.toml").programs
    report = re.search(r"takes (\d+) ticks, (\d+) kernel calls and (\d+)", console_of(spec, True))
    assert (int(report[2]), int(report[3])) == (calls, dispatches)
    with capsys.disabled():
        print(f"\nrendezvous {name}: {report[1]} instructions there and back")
