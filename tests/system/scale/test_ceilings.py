"""Systems that have every id there is."""

import re
from dataclasses import replace

import pytest

from tests.support import booted, build, run_system
from tests.system.scale.systems import SECONDS, spec_of

LAST_ID = 65535
# The constructor's two and its supervisor, the scheduler's, the depot's and the climber's.
OTHER_THREADS = 9


def check_climber(folder, fillers, threads, regions, mpk):
    partners = [n * n % fillers for n in range(1, 51)]
    spec = spec_of(
        folder,
        depot={},
        filler={"count": fillers, "threads": threads, "regions": regions},
        climber={"ipc": [f"filler-{n}" for n in sorted(set(partners))]},
    )
    result = run_system(spec, mpk=mpk, timeout=SECONDS)
    assert result.status == 0
    said = re.search(r"component (\d+), thread (\d+), region (\d+)", result.console).groups()
    assert list(map(int, said)) == [4 + fillers, 7 + fillers * threads, 2 + fillers * regions]
    found = re.search(r"partners: (.*)", result.console.replace("\n[climber] ", ""))[1]
    assert list(map(int, found.split())) == sorted(set(partners))


def test_the_last_thread_and_region_work(mpk, tmp_path):
    """The climber's space is split from the depot's, whose stacks and regions it has to see."""
    assert LAST_ID == 978 * 67 + OTHER_THREADS
    check_climber(tmp_path, 67, 978, 978, mpk)


@pytest.mark.long
def test_the_last_component_works(tmp_path):
    check_climber(tmp_path, LAST_ID - OTHER_THREADS, 1, 1, True)


def test_a_machine_too_small_for_the_tables_says_so(tmp_path):
    spec = spec_of(tmp_path, printer={"threads": 60000})
    with booted(spec, built=replace(build(spec), memory_mib=32)) as system:
        system.wait_for("too little memory to boot")
