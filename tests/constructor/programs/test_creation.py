"""A creator loads programs, and makes, replaces and deletes components. See maker/maker.c."""

import re

import pytest

from tests.constructor.programs.project import HERE, write_spec
from tests.support import run_system

CASES = re.findall(r"(?m)^ +PLAY\((\w+)\);", (HERE / "maker/maker.c").read_text())
REFUSALS = [
    "the file is cut short, or names a place past its end",
    r"its static data takes \d+K and its stack 16K, of the template's memory of 1024K",
    "part of it is not in its sender's memory",
    "part of it is not in its sender's memory",
    "its description is not in its sender's memory",
    r"its copy takes \d+K, and maker has not so much left",
    r"it was built for a plugin_\w+ with other arguments or results than this system's",
    "its code holds the bytes of wrpkru at 0x[0-9a-f]+, which could change protection rights",
    "single has as many programs as it may: unload one",
]


def check(result, rounds=50):
    passed = re.findall(r"(?m)^\[maker\] passed: (\w+)$", result.console)
    assert sorted(passed) == sorted([*CASES, "what_a_creator_made_ends_with_it"])
    refusals = re.findall(r"(?m)^\[maker\] refused: (.*)$", result.console)
    assert re.fullmatch("\n".join(REFUSALS), "\n".join(refusals))
    assert f"[maker] made and deleted {rounds}\n" in result.console
    assert result.status == 0


def test_a_creator_at_work(tmp_path, mpk):
    check(run_system(write_spec(tmp_path), mpk=mpk))


@pytest.mark.long
def test_a_hundred_thousand_leave_memory_ids_and_keys_level(tmp_path):
    spec = write_spec(tmp_path, {"rounds = 50": "rounds = 100_000"})
    check(run_system(spec, timeout=3600), 100_000)
