"""Handlers for faults and asynchronous signals. One program prints the same as on Linux."""

import platform
import re
import subprocess

import pytest

from tests.support import ROOT, run_system, variant

SPEC = "tests/lib/libc/handlers.toml"
SOURCES = sorted((ROOT / "tests/lib/libc/handlers").glob("*.c"))
CHECKS = [check for each in SOURCES for check in re.findall(r"RUN\((\w+)\);", each.read_text())]


@pytest.fixture(scope="module")
def on_linux(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("it runs x86-64 code")
    program = tmp_path_factory.mktemp("linux") / "handlers"
    subprocess.run(["gcc", "-O2", f"-I{ROOT}", *SOURCES, "-o", program], check=True)
    lines = subprocess.check_output([program], text=True, timeout=120).splitlines()
    assert {f"passed {check}" for check in CHECKS} <= set(lines)
    return lines


@pytest.mark.parametrize(
    ("cores", "options"),
    [
        ("[0]", {"icount": True}),
        ("[0, 1]", {}),
        ("[0, 1]", {"mpk": False}),
        ("[0]", {"icount": True, "cpu": "Nehalem"}),  # without AVX, xsave or wrfsbase
    ],
    ids=["one core", "two cores", "no keys", "old CPU"],
)
def test_it_prints_the_same_as_on_linux(on_linux, tmp_path, cores, options):
    result = run_system(variant(SPEC, tmp_path, {"cores = [0]": f"cores = {cores}"}), **options)
    assert re.findall(r"^\[handlers\] (.*)$", result.console, re.MULTILINE) == on_linux
    assert result.status == 0
