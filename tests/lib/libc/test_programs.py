"""Components that check the C library from within, and what they show on the console."""

import re
import time

import pytest

from binscan import program_features
from tests.support import ROOT, booted, build, run_system

SPEC = "tests/lib/libc/programs.toml"
CHECKS = [
    (program, check)
    for program in ("basics", "memory", "signals", "threads")
    for source in sorted((ROOT / "tests/lib/libc" / program).glob("*.c"))
    for check in re.findall(r"RUN\((\w+)\);", source.read_text())
]


@pytest.fixture(scope="module")
def result(mpk):
    return run_system(SPEC, mpk=mpk)


def output_of(name, console):
    return re.findall(rf"^\[{name}\] (.*)$", console, re.MULTILINE)


def test_system_succeeds(result):
    assert result.status == 0


@pytest.mark.parametrize(("program", "check"), CHECKS)
def test_check_passes(result, program, check):
    assert f"passed {check}" in output_of(program, result.console)


def test_only_argument_is_the_name(result):
    assert "1 argument: basics, then null" in output_of("basics", result.console)


def test_stdout_waits_for_the_line_and_stderr_does_not(result):
    lines = output_of("basics", result.console)
    assert lines[lines.index("stderr is first") + 1] == "held back, then stdout"


def test_lines_of_every_length_arrive_whole(result):
    lines = [line for line in output_of("basics", result.console) if line.isdigit()]
    assert lines == [f"{length:0{length}}" for length in range(20, 52)]


def test_concurrent_writes_do_not_mix(result):
    lines = [line for line in output_of("threads", result.console) if " " not in line]
    assert sorted(lines) == [letter * 199 for letter in "abcd" for _ in range(50)]


def test_date_is_the_hosts(result):
    date = int(re.search(r"the date is (\d+)", result.console)[1])
    assert abs(date - time.time()) < 3600


def test_syslog_prints_what_its_mask_lets_through(result):
    assert "daemon: 3 went wrong: Broken pipe" in output_of("basics", result.console)
    assert "not wanted" not in result.console


def test_thread_limit_counts_main(result):
    assert "at most 7 more threads" in output_of("threads", result.console)


def test_signals_cross_cores(tmp_path, mpk):
    spec = tmp_path / "signals.toml"
    spec.write_text(
        f'[[components]]\nname = "signals"\nimg = "{ROOT}/tests/lib/libc/signals"\ncores = [0, 1]\n'
    )
    assert run_system(spec, mpk=mpk).status == 0


@pytest.mark.parametrize("cpu", ["max", "max,-rdrand,-rdseed"])
def test_each_boot_replica_and_restart_draws_its_own_bytes(cpu):
    words, pids = [], set()
    for _ in range(2):
        with booted("tests/lib/libc/dice.toml", cpu=cpu) as system:
            for replica, life in [(0, 1), (1, 1), (0, 2), (1, 2)]:
                line = system.wait_for(rf"\[dice-{replica}\] pid (\d+) draws (.*)", count=life)
                pids.add((replica, line[1]))
                words += line[2].split()
            assert "can be foreseen" not in system.console
    assert len(set(words)) == len(words) == 40
    assert len({pid for _, pid in pids}) == len(pids) == 2


def test_a_machine_without_any_randomness_says_so():
    result = run_system("composer-specs/hello.toml", cpu="max,-rdrand,-rdseed", icount=True)
    assert "random numbers can be foreseen" in result.console


def test_only_thread_locals_make_a_program_use_fs():
    programs = build(SPEC).programs
    assert not program_features(programs["basics"]).uses_fs
    assert program_features(programs["threads"]).uses_fs
