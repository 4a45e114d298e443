"""`long double` in booted components, whose checks are in the folders beside this file."""

import re

import pytest

from binscan import Features, program_features
from tests.support import ROOT, build, run_system
from tests.system.floats.linux import needs_x86, output_on_linux

SPEC = "tests/system/floats/floats.toml"
CHECKS = [
    (source.parent.name, check)
    for source in sorted(ROOT.glob("tests/system/floats/*/main.c"))
    for check in re.findall(r"RUN\((\w+)\);", source.read_text())
]


@pytest.fixture(scope="module")
def console(mpk):
    result = run_system(SPEC, mpk=mpk)
    assert result.status == 0
    return result.console


@pytest.mark.parametrize(("program", "check"), CHECKS)
def test_check_passes(console, program, check):
    assert f"[{program}] passed {check}\n" in console


@pytest.mark.parametrize("name", ["spy", "visitor", "borrower", "lender", "conversions"])
def test_printf_and_scanf_do_not_make_calls_slow(name):
    assert program_features(build(SPEC).programs[name]) == Features(False, False, False)


@needs_x86
def test_conversions_agree_with_musl_on_linux(console, tmp_path):
    expected = output_on_linux(tmp_path, ROOT / "tests/system/floats/conversions/main.c")
    assert len(expected) == 21
    assert re.findall(r"^\[conversions\] (.*)$", console, re.MULTILINE) == expected
