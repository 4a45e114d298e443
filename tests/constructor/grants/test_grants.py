"""The grants "clock", "console" and "status": what each gives, and that nobody else gets it."""

import errno
import re
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from composer.errors import JanusError
from composer.spec.entries import GRANT_FOR_INTERFACE
from tests.support import build, run_system, variant

HERE = Path(__file__).parent
YEAR_2090 = 3786912000
GRANTS = 'grants = ["console", "status"]'


def check_date(folder, mpk=True):
    spec = variant(HERE / "date.toml", folder, {})
    console = run_system(spec, mpk=mpk, icount=True, timeout=20).console
    waits = re.findall(r"(\S+) took (\d+) ms, until (\d+)", console)
    assert "[setter] set" in console
    seconds = {name: round(int(took) / 1000) for name, took, _ in waits}
    assert {seconds.pop("mutex"), seconds.pop("timerfd")} <= {3, 4}
    assert seconds == {
        **dict.fromkeys(["sleep", "condition", "semaphore", "rwlock", "timer", "cancelled"], 3),
        **dict.fromkeys(["relative-timer", "relative-sleep"], 6),
    }
    assert all(0 <= int(date) - YEAR_2090 <= 4 for *_, date in waits)
    assert re.search(r"writing the date\n.*follower: fault: write to", console)


def check_reader(folder):
    result = run_system(variant(HERE / "reader.toml", folder, {}), icount=True, timeout=20)
    assert result.status == 0
    assert "[reader] done\njanus: 1027 of the console's lines have not been" in result.console


def check_stranger(folder):
    """The composer would refuse this system, so it is made to link it anyway."""
    with mock.patch.dict(GRANT_FOR_INTERFACE, clear=True):
        spec = variant(HERE / "reader.toml", folder, {GRANTS: ""})
        console = run_system(spec, icount=True, timeout=20).console
    assert "refused:" + f" -{errno.EPERM}" * 3 in console
    assert "passed on" not in console


# For tests/constructor/mutants.toml.
CASES = {
    "only_the_grant_sets_the_date": check_date,
    "reports_go_only_to_the_callers_memory": check_reader,
    "strangers_read_neither_console_nor_status": check_stranger,
}


def test_waits_until_a_date_follow_it_and_only_the_grant_sets_it(mpk, tmp_path):
    check_date(tmp_path, mpk)


@pytest.mark.long
def test_no_program_is_so_large_that_the_date_lies_in_its_heap():
    spec = HERE / "giant.toml"
    built = replace(build(spec), memory_mib=8192)  # so that one bank holds its pool
    assert "[giant] refused" in run_system(spec, built=built, timeout=300).console


def test_a_reader_gets_the_lines_and_the_count_of_the_lost(tmp_path):
    check_reader(tmp_path)


def test_the_constructor_refuses_a_stranger(tmp_path):
    check_stranger(tmp_path)


@pytest.mark.parametrize(("given", "missing"), [("console", "status"), ("status", "console")])
def test_the_composer_names_the_missing_grant(tmp_path, given, missing):
    spec = variant(HERE / "reader.toml", tmp_path, {GRANTS: f'grants = ["{given}"]'})
    with pytest.raises(JanusError, match=rf'which needs grants = \["{missing}"\]'):
        build(spec)
