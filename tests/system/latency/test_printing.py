"""Threads of several priorities print at once. Times are instructions."""

import re
from pathlib import Path

import pytest

from composer.run.qemu import counting_arguments
from tests.constructor.specs import entries_of, write_spec
from tests.support import booted, build, run_system
from tests.system.hardware.machines import CD, SCREEN, make_iso, started

SPEC = Path(__file__).with_name("printers.toml")
URGENT, CRASHER, CHATTER = entries_of(SPEC)
ROUNDS, FRAMES = 300, 24
MOST_DELAY = 5000


def worst_line(console):
    return int(re.search(r"\[urgent\] worst (\d+)", console)[1])


def assert_whole_and_in_order(console):
    def numbers(pattern):
        return [int(each) for each in re.findall(f"(?m)^{pattern}$", console)]

    assert numbers(r"\[urgent\] urgent line (\d{3})") == list(range(ROUNDS))
    chatter = numbers(r"\[chatter\] (\d{250})")
    assert chatter == list(range(console.count("[chatter]"))) != []
    reports = re.findall(r"(?m)^janus: (crasher-\d+): fault: .*\n((?:janus:   at .*\n)+)", console)
    assert len(reports) == console.count(": fault: ") - 1 > 0
    assert all(
        frames.count(f"at {name}+") == frames.count("\n") == FRAMES for name, frames in reports
    )
    assert "urgent: fault: " in console
    assert console.endswith("janus: the system has ended with status 70\n")


def test_an_urgent_line_waits_for_no_other_line_or_report(mpk, tmp_path):
    alone = run_system(write_spec({"components": [URGENT]}, tmp_path), mpk=mpk, icount=True)
    beside = run_system(SPEC, mpk=mpk, icount=True)
    delay = worst_line(beside.console) - worst_line(alone.console)
    print(f"a line takes {worst_line(alone.console)} alone, and {delay} more beside others")
    assert delay <= MOST_DELAY
    assert_whole_and_in_order(beside.console)


def test_lines_from_parallel_cores_stay_whole(tmp_path):
    entries = [URGENT, CRASHER | {"count": 8}, CHATTER | {"cores": [1]}]
    assert_whole_and_in_order(run_system(write_spec({"components": entries}, tmp_path)).console)


def test_a_line_appears_though_the_writer_before_it_never_runs_again(tmp_path):
    spinner = URGENT | {"params": {"role": "spin"}}
    with booted(write_spec({"components": [spinner, CHATTER]}, tmp_path), icount=True) as system:
        system.wait_for(r"\[chatter\] \d{250}\n\[urgent\] last words\n")


@pytest.mark.parametrize(("priority", "most"), [(62, 20_000), (20, 200_000), (10, 200_000)])
def test_a_writer_out_of_budget_and_of_debt_holds_nobody_up(tmp_path, priority, most):
    """A line takes several of their periods."""
    poor = CHATTER | {"count": 2, "priority": 20, "budget": "20us", "period": "2ms"}
    spec = write_spec({"components": [URGENT | {"priority": priority}, poor]}, tmp_path)
    console = run_system(spec, icount=True).console
    assert worst_line(console) <= most
    # 300 naps take 45 ms, in which each has 460,000 instructions. A line takes more than 50,000.
    assert 0 < console.count("[chatter-0]") <= 10


@pytest.mark.long
def test_painting_what_was_left_queued_delays_no_wake_up(tmp_path):
    waker = URGENT | {"params": {"role": "wake", "nap": 700_000}}
    make_iso(
        tmp_path,
        "poweroff=never",
        build(write_spec({"components": [waker, CHATTER]}, tmp_path)).image,
    )
    with started(
        tmp_path, f"{CD} {SCREEN} -cpu max -m 512 {' '.join(counting_arguments())}"
    ) as machine:
        assert int(machine.wait_for(r"worst (\d+)\s")[1]) <= MOST_DELAY


def test_a_line_is_painted_though_the_writer_before_it_never_runs_again(tmp_path):
    sleeper = URGENT | {"params": {"role": "end"}}
    hog = URGENT | {"name": "hog", "priority": 30, "params": {"role": "hog"}}
    make_iso(
        tmp_path,
        "poweroff=never",
        build(write_spec({"components": [sleeper, hog, CHATTER]}, tmp_path)).image,
    )
    with started(tmp_path, f"{CD} {SCREEN} -cpu max -m 512") as machine:
        machine.wait_for("last words")
        machine.wait_for_screen(r"\[urgent\] last words")
