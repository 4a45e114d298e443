"""Boots the benchmarks that measure themselves: for instructions, or under KVM for cycles."""

from pathlib import Path

from composer import qemu
from composer.bench.console import booted
from composer.bench.results import CYCLES, INSTRUCTIONS, JANUS, NO_MPK, Result, parse_console
from composer.build import build_image
from composer.qemu_accelerator import Accelerator, emulator

EMULATOR = emulator("only it counts instructions")


def run_spec(spec: Path, mpk: bool = True, accelerator: Accelerator = EMULATOR) -> list[Result]:
    built = build_image(spec)
    counts = accelerator.name == EMULATOR.name
    machine = qemu.Machine(
        built.image, built.memory_mib, accelerator, built.cores, mpk, icount=counts
    )
    system = JANUS if mpk else NO_MPK
    with booted(f"{spec.name} ({system})", machine) as console:
        console.wait_for_success()
        return parse_console(console.text, system, INSTRUCTIONS if counts else CYCLES)
