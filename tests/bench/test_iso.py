"""The bench ISO, booted from a CD under BIOS."""

import re
import subprocess
import threading

import pytest

from bench.harness import catalog
from bench.harness.guests import booted
from bench.harness.results import parse_console
from composer.run.qemu import counting_arguments, find_qemu
from tests.support import run_janus

PATIENCE_SECONDS = 300
ON_THE_FIRST_ENTRY = {*catalog.SPECS} - {"l4-c1", "channel-2-cores"}


def console_of(iso):
    """Until the last benchmark ends. The machine stays on, so that its screen can be read."""
    machine = "-nodefaults -machine q35 -accel tcg -cpu max -m 512M -display none -serial stdio"
    command = [find_qemu(), *machine.split(), *counting_arguments(), "-cdrom", iso]
    lines = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, errors="replace"
    ) as qemu:
        timer = threading.Timer(PATIENCE_SECONDS, qemu.kill)
        timer.start()
        try:
            for line in qemu.stdout:
                lines.append(line)
                # GRUB would spin through its countdown, which is billions of instructions.
                if "Use the" in line:
                    print(file=qemu.stdin, flush=True)
                if re.search("have run|has failed", line):
                    break
        finally:
            timer.cancel()
            qemu.kill()
    return "".join(lines)


@pytest.mark.long
def test_it_prints_the_table_that_janus_bench_does(tmp_path):
    done = run_janus("bench", "--iso", tmp_path / "my bench.iso")
    assert done.returncode == 0, done.stderr
    console = console_of(tmp_path / "my bench.iso")
    assert "All benchmarks have run" in console, console
    assert "NOT cycles" in console
    assert all(len(line) <= 80 for line in console.splitlines() if " median " in line)
    rows = {each.name: each for each in parse_console(console, "janus", "instructions")}
    assert set(rows) == ON_THE_FIRST_ENTRY | {"floor"}
    for spec in catalog.specs_for(["call", "l4-c3", "l4-c4", "channel"]):
        for alone in booted.run_spec(spec):
            assert rows[alone.name] == alone


@pytest.mark.long
def test_the_same_system_runs_without_keys():
    results = booted.run_spec(catalog.ISO_SPEC, mpk=False)
    assert {each.name for each in results} == ON_THE_FIRST_ENTRY
