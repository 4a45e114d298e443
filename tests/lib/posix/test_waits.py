"""Threads, signals and timeouts on pipes, Unix sockets and timers, on Linux and on Janus."""

import re
import subprocess

import pytest

from tests.support import ROOT, run_system, variant

SPEC = "tests/lib/posix/waits.toml"
SOURCES = sorted((ROOT / "tests/lib/posix/waits").glob("*.c"))


@pytest.fixture(scope="module")
def on_linux(tmp_path_factory):
    program = tmp_path_factory.mktemp("linux") / "waits"
    subprocess.run(["gcc", f"-I{ROOT}", "-pthread", *SOURCES, "-o", program], check=True)
    lines = subprocess.check_output([program], text=True, timeout=120).splitlines()
    assert lines[-1] == "all passed"
    return lines


@pytest.mark.parametrize(
    ("cores", "options"),
    [
        pytest.param("[0]", {"icount": True}, marks=pytest.mark.long),
        ("[0, 1]", {}),
        pytest.param("[0, 1]", {"mpk": False}, marks=pytest.mark.long),
    ],
    ids=["one core", "two cores", "no keys"],
)
def test_it_passes_as_on_linux(on_linux, tmp_path, cores, options):
    result = run_system(variant(SPEC, tmp_path, {"cores = [0]": f"cores = {cores}"}), **options)
    assert re.findall(r"^\[waits\] (.*)$", result.console, re.MULTILINE) == on_linux
    assert result.status == 0
