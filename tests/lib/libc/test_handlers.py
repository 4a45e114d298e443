"""Handlers for faults and asynchronous signals. One program prints the same as on Linux."""

import platform
import re
import subprocess

import pytest
from elftools.elf.elffile import ELFFile

from tests.support import ROOT, build, run_system, variant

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
        pytest.param("[0]", {"icount": True}, marks=pytest.mark.long),
        ("[0, 1]", {}),
        pytest.param("[0, 1]", {"mpk": False}, marks=pytest.mark.long),
        # Without AVX, xsave or wrfsbase.
        pytest.param("[0]", {"icount": True, "cpu": "Nehalem"}, marks=pytest.mark.long),
    ],
    ids=["one core", "two cores", "no keys", "old CPU"],
)
def test_it_prints_the_same_as_on_linux(on_linux, tmp_path, cores, options):
    result = run_system(variant(SPEC, tmp_path, {"cores = [0]": f"cores = {cores}"}), **options)
    assert re.findall(r"^\[handlers\] (.*)$", result.console, re.MULTILINE) == on_linux
    assert result.status == 0


@pytest.fixture(scope="module")
def console(mpk):
    return run_system("tests/lib/libc/unhandled.toml", mpk=mpk).console


def test_signals_beside_a_server(console):
    checks = re.findall(r"RUN\((\w+)\);", (ROOT / "tests/lib/libc/guest/main.c").read_text())
    assert re.findall(r"^\[guest\] (.*)$", console, re.M) == [f"passed {each}" for each in checks]


@pytest.mark.parametrize(
    ("name", "cause", "function", "handlers"),
    [
        ("other", "write to 0x0: null pointer", "main", 0),
        ("ignored", "write to 0x0: null pointer", "main", 0),
        ("blocked", "write to 0x0: null pointer", "main", 0),
        ("twice", "write to 0x0: null pointer", "handle", 1),
        ("overflow", r"write to \w+: stack overflow", "recurse", 0),
        ("call", "read of 0x0: null pointer", None, 0),
    ],
)
def test_a_fault_that_no_handler_takes_is_reported(console, name, cause, function, handlers):
    report = rf"^janus: {name}: fault: {cause} .*\njanus:   at {name}\+(\w+)"
    offset = int(re.search(report, console, re.MULTILINE)[1], 16)
    assert console.count(f"[{name}] handler ran") == handlers
    if function:
        with build("tests/lib/libc/unhandled.toml").programs[name].open("rb") as file:
            symbol = ELFFile(file).get_section_by_name(".symtab").get_symbol_by_name(function)[0]
        assert 0 <= offset - symbol["st_value"] < symbol["st_size"]


def test_a_failed_check_in_a_gate_runs_no_handler(console, mpk):
    # Without keys there are no gates, and so the program faults as it looks for one.
    assert ("janus: gate: fault: a gate's check failed" in console) == mpk
    assert ("[gate] handler ran" in console) != mpk
