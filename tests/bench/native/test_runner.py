"""The runner holds the image's own code under the host's keys, as Linux itself reports them."""

import re
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from bench.harness.native import runner as native_runner
from composer.build.program import flat_file, read_program
from composer.host.layout import read_layout
from composer.plan.system import read_system
from tests.support import ROOT, build

SPEC = ROOT / "tests/bench/native/visits.toml"
RESIDENTS = ["sched", "keeper", "guest"]
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Mapping:
    start: int
    end: int
    permissions: str
    key: int


@dataclass(frozen=True)
class Space:
    """The process of the components' page table, while their system sleeps."""

    console: str
    folder: Path

    def mappings(self):
        pattern = r"^(\w+)-(\w+) (...)s .*memfd:(?:.*\n)+?ProtectionKey: +(\d+)"
        found = re.findall(pattern, (self.folder / "smaps").read_text(), re.MULTILINE)
        return [Mapping(int(a, 16), int(b, 16), rights, int(key)) for a, b, rights, key in found]

    def read(self, address, size):
        with (self.folder / "mem").open("rb", buffering=0) as memory:
            memory.seek(address)
            return memory.read(size)


def processes_of(parent):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == parent:
                yield stat.parent


@pytest.fixture(scope="module")
def layout():
    return read_layout(["gates/state.h", "kernel/abi/boot.h"], [ROOT])


@pytest.fixture(scope="module")
def keys():
    return read_system(SPEC).placement.key_of


@pytest.fixture(scope="module")
def space(host_keys, layout):
    command = native_runner.command(build(SPEC))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as runner:
        watchdog = threading.Timer(PATIENCE_SECONDS, runner.kill)
        watchdog.start()
        try:
            console = ""
            while console.count("fault:") < 2 or "] interrupts" not in console:
                console += (line := runner.stdout.readline())
                assert line, console
            spaces = [Space(console, folder) for folder in processes_of(runner.pid)]
            gates = layout["GATES_ADDRESS"]
            [with_gates] = [each for each in spaces if each.mappings()[0].start == gates]
            yield with_gates
        finally:
            watchdog.cancel()
            runner.kill()


def test_the_gates_are_the_images(space, layout):
    built = build(SPEC)
    with built.kernel.open("rb") as file:
        page = ELFFile(file).get_section_by_name(".gates").data()
    assert page.count(b"\x0f\x01\xef") >= 6  # wrpkru
    assert page in built.image.read_bytes()
    assert space.read(layout["GATES_ADDRESS"], layout["PAGE_BYTES"]) == page


@pytest.mark.parametrize("name", RESIDENTS)
def test_each_programs_code_is_the_images(space, layout, keys, name):
    built = build(SPEC)
    size = read_program(built.programs[name]).pages["text"] * layout["PAGE_BYTES"]
    code = flat_file(built.programs[name]).read_bytes()[:size]
    base = keys[name] << layout["KEY_SHIFT"]
    assert code in built.image.read_bytes()
    assert space.read(base, size) == code
    executable = [each for each in space.mappings() if "x" in each.permissions]
    assert [each for each in executable if each.key == keys[name]] == [
        Mapping(base, base + size, "r-x", keys[name])
    ]


def test_every_page_carries_its_owners_key(space, layout):
    for mapping in space.mappings():
        is_public = mapping.start < layout["RECORDS_ADDRESS"]
        system_key = layout["PUBLIC_KEY" if is_public else "SYSTEM_KEY"]
        assert mapping.key == (mapping.start >> layout["KEY_SHIFT"] or system_key)


def test_each_component_runs_with_its_own_key_alone(space, keys):
    def rights(name):
        return f"{0xFFFFFFFE & ~(3 << 2 * keys[name]):x}"

    for name in ("thief", "spy", "guest"):
        line = f"[{name}] own rights {rights(name)}, the keeper's {rights('keeper')}\n"
        assert line in space.console


@pytest.mark.parametrize(("name", "place"), [("thief", " in keeper"), ("spy", "")])
def test_a_read_of_others_memory_faults(space, name, place):
    report = rf"janus: {name}: fault: read of 0x\w+{place}: denied by its protection key"
    assert re.search(report, space.console)


def test_the_timer_preempts_and_is_counted(space):
    assert space.console.count("[guest] kept its vectors\n") == 2
    assert int(re.search(r"\] interrupts (\d+)", space.console)[1]) >= 6
